from dataclasses import asdict

import click

from tenet.cli.shared import json_option, print_json, printable


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Name each problem with its fix. It changes nothing, and exits with 1 if there is a problem."""
    from tenet.doctor import CHECKS, examine

    report = examine()
    entries = sorted(
        report.entries, key=lambda each: (each.finding.level == "note", CHECKS.index(each.check))
    )
    skipped = [name for name in CHECKS if name not in report.checked]
    problems = report.problems()
    if as_json:
        findings = [{"check": each.check, "tenant": each.tenant, **asdict(each.finding)} for each in entries]
        print_json({"ok": not problems, "findings": findings, "skipped": skipped})
    else:
        for each in entries:
            label = click.style("Problem", fg="red", bold=True) if each.finding.level == "problem" else "Note"
            about = f"{each.check}, tenant {each.tenant}" if each.tenant else each.check
            click.echo(f"{label} ({about}): {printable(each.finding.message)}")
            click.echo(f"  Fix: {printable(each.finding.fix)}\n")
        if problems and skipped:
            click.echo(f"Not checked: {', '.join(skipped)}.")
        click.echo(
            {0: "No problems found.", 1: "1 problem found."}.get(problems, f"{problems} problems found.")
        )
    if problems:
        raise SystemExit(1)
