from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from mining.cli.flags import THRESHOLDS
from mining.flags import add_flags, given, with_flags
from recommendations.host.settings import config
from recommendations.models import MiningRun
from recommendations.runs.options import mining_options
from recommendations.runs.pipeline import mine
from recommendations.runs.queueing import waiting_for_command

State = MiningRun.State


class Command(BaseCommand):
    help = "Mine rules from the orders and publish them. Needs no Celery and no broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--force",
            action="store_true",
            help="take in all orders, mine even if nothing has changed, and end a rollback",
        )
        parser.add_argument("--confirm", action="store_true", help="publish a run that would be held")
        add_flags(parser, "instead of the settings, for this run", THRESHOLDS)

    def handle(self, *args: Any, force: bool, confirm: bool, verbosity: int, **options: Any) -> None:
        overrides = given(options, THRESHOLDS)
        bar_format = "{desc:<20} {percentage:3.0f}% {bar} {elapsed}"
        announced = {"retire"}  # off a terminal, each other phase gets a line
        with tqdm(total=1, bar_format=bar_format, leave=False, disable=None if verbosity else True) as bar:

            def show(run: MiningRun) -> None:
                bar.n = run.progress
                bar.set_description_str(run.get_phase_display())
                if bar.disable and verbosity and run.phase not in announced:
                    announced.add(run.phase)
                    self.stdout.write(f"{run.get_phase_display()}…")

            try:
                mining_options(overrides)  # a mistyped option is no run, and no failure for the admin to show
                asked = waiting_for_command()
                force = force or confirm or asked is not None
                run = mine(asked, force=force, confirmed=confirm, overrides=overrides, watcher=show)
            except Exception as error:
                cause = with_flags(str(error), {name: THRESHOLDS[name] for name in overrides}).rstrip(".")
                raise CommandError(f"{cause}. The live rules are as they were.") from error
        if run.state == State.HELD:
            repair = hold.repair if (hold := run.findings.hold) else ""
            advice = "To publish it as it is, confirm it in the admin or run this again with --confirm."
            self.stderr.write(
                f"{run} is held, not published. {run.error} {repair} {advice}", self.style.WARNING
            )
        if verbosity:
            self.stdout.write(summary(run))


def summary(run: MiningRun) -> str:
    findings, waiting = run.findings, []
    if findings.waiting_orders:
        waiting.append(
            f"New or changed orders that wait until there are those of {config().min_new_buyers:,} buyers: "
            f"{findings.waiting_orders:,}. --force takes them in now."
        )
    if run.state == State.SKIPPED or not run.started_at:  # another process may have started it first
        return f"This run did nothing. {run.error}"
    if run.state == State.UNCHANGED:
        unchanged = f"Nothing has changed in {run.order_count:,} orders since the last run."
        return " ".join([unchanged, *(waiting or ["--force mines anyway."])])
    lines = [
        f"{run} is {run.state}: {run.rule_count:,} rules "
        f"from {run.order_count:,} orders ({run.line_count:,} lines).",
        f"Products with rules: {run.covered_products:,} of {run.product_count:,}, "
        f"making {run.covered_sales:.0%} of sales.",
    ]
    if left_out := [f"{count:,} {what.replace('_', ' ')}" for what, count in run.left_out.items() if count]:
        lines.append(f"Left out: {', '.join(left_out)}.")
    if findings.written_rules < run.rule_count:
        lines.append(f"Wrote {findings.written_rules:,} rules. The others had not changed.")
    lines += waiting
    hits = findings.hit_rates
    if hits and hits.page is not None:
        lines.append(
            f"Hit rate at ten: {hits.page:.1%} on a page, {hits.cart:.1%} in a cart "
            f"(bestsellers {hits.bestsellers:.1%})."
        )
    if hits and hits.personal is not None:
        lines.append(
            f"Hit rate for returning customers: {hits.personal:.1%} with their earlier orders, "
            f"{hits.anonymous:.1%} without."
        )
    phases = ", ".join(f"{phase} {run.timings[phase]:.2f}" for phase in MiningRun.Phase.values)
    return "\n".join([*lines, f"Took {sum(run.timings.values()):.2f} s: {phases}."])
