from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from recommendations.models import MiningRun
from recommendations.runs.pipeline import mine, mining_options

THRESHOLDS = {
    "min_support": float,
    "min_count": int,
    "min_confidence": float,
    "min_lift": float,
    "max_length": int,
}
State = MiningRun.State


class Command(BaseCommand):
    help = "Mine rules from the orders and publish them. Needs no Celery and no broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--force", action="store_true", help="mine even if nothing has changed")
        parser.add_argument("--confirm", action="store_true", help="publish even if most live rules would go")
        for name, kind in THRESHOLDS.items():
            flag = f"--{name.replace('_', '-')}"
            parser.add_argument(flag, type=kind, help=f"replaces the setting {name.upper()} for this run")

    def handle(self, *args: Any, force: bool, confirm: bool, verbosity: int, **options: Any) -> None:
        overrides = {name: options[name] for name in THRESHOLDS if options[name] is not None}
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
                run = mine(force=force or confirm, confirmed=confirm, overrides=overrides, watcher=show)
            except Exception as error:
                raise CommandError(f"{str(error).rstrip('.')}. The live rules are as they were.") from error
        if run.state == State.HELD:
            advice = "Confirm it in the admin, or run this again with --confirm."
            self.stderr.write(f"{run} is held, not published. {run.error} {advice}", self.style.WARNING)
        if verbosity:
            self.stdout.write(summary(run))


def summary(run: MiningRun) -> str:
    if run.state == State.SKIPPED:
        return "Another run is in progress, so this one did nothing."
    if run.state == State.UNCHANGED:
        return f"Nothing has changed in {run.order_count:,} orders since the last run. --force mines anyway."
    lines = [
        f"{run} is {run.state}: {run.rule_count:,} rules "
        f"from {run.order_count:,} orders ({run.line_count:,} lines).",
        f"Products with rules: {run.covered_products:,} of {run.product_count:,}, "
        f"making {run.covered_sales:.0%} of sales.",
    ]
    if left_out := [f"{count:,} {what.replace('_', ' ')}" for what, count in run.left_out.items() if count]:
        lines.append(f"Left out: {', '.join(left_out)}.")
    if hits := run.report.get("hit_rate"):
        lines.append(
            "Hit rate at ten: {page:.1%} on a page (bestsellers {bestsellers_page:.1%}), "
            "{cart:.1%} in a cart ({bestsellers_cart:.1%}).".format(**hits)
        )
    phases = ", ".join(f"{phase} {run.timings[phase]:.2f}" for phase in MiningRun.Phase.values)
    return "\n".join([*lines, f"Took {sum(run.timings.values()):.2f} s: {phases}."])
