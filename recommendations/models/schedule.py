"""When a decision holds."""

from datetime import datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta
from django.utils import timezone


class Schedule(NamedTuple):
    """From `starts_at` up to, but not including, `ends_at`. A yearly schedule needs both."""

    starts_at: datetime | None = None
    ends_at: datetime | None = None
    yearly: bool = False

    def period(self, now: datetime) -> tuple[datetime | None, datetime | None]:
        """The start and the end. For a yearly schedule, those of the present season or else of the next."""
        if not (self.yearly and self.starts_at and self.ends_at):
            return self.starts_at, self.ends_at
        years = max(now.year - self.ends_at.year - 1, 0)
        while years_later(self.ends_at, years) <= now:
            years += 1
        return years_later(self.starts_at, years), years_later(self.ends_at, years)

    def includes(self, now: datetime) -> bool:
        start, end = self.period(now)
        return (start is None or start <= now) and (end is None or now < end)

    def next_change(self, now: datetime) -> datetime | None:
        return next((moment for moment in self.period(now) if moment and moment > now), None)


def years_later(moment: datetime, years: int) -> datetime:
    """The same date and time of day in the shop's time zone. 29 February becomes the 28th where it must."""
    if timezone.is_aware(moment):
        moment = moment.astimezone(timezone.get_default_timezone())
    return moment + relativedelta(years=years)
