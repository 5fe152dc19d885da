from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.errors import StanceError
from stream_stance.settings.sources import RosterSettings
from stream_stance.settings.study import PairSettings


@command(Panel.OFFLINE)
def pairs(
    roster: RosterSettings,
    settings: PairSettings,
    source: Annotated[
        list[Path] | None, typer.Argument(help="Files, folders, or - for standard input.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder of pairs.")] = Path("pairs"),
    score: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Score the weak labels in --out against a sample that you labelled."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Label an archive's quotes by whom their authors repost, ready for `train`."""
    if bool(source) == bool(score):
        raise StanceError("Give either the archive to label, or --score with a labelled sample.")
    if score:
        _score(score, out, as_json)
        return

    from stance_offline.weak.files import SAMPLE, TRAIN, save_labels
    from stance_offline.weak.rule import label
    from stance_offline.weak.sample import write_sample
    from stance_offline.weak.selection import Selection
    from stance_services import terminal
    from stance_services.community_tables import verdict_line
    from stance_services.spool import spooled
    from stance_services.study_output import tally_with_progress
    from stream_stance.roster import read_roster

    leaders = read_roster(roster.leaders) if roster.leaders else None
    if out.exists() and not out.is_dir():
        raise StanceError(f"{out} is a file, and --out names a folder.")
    with spooled(source or []) as paths:
        tally = tally_with_progress(Selection(paths, settings.inputs, settings.selection), leaders)
    partition = tally.findings(settings.network).partitions.repost
    labels = label(tally, partition, settings.labels)
    save_labels(labels, out)
    write_sample(out / SAMPLE, labels.train, settings.labels.sample_size, settings.labels.label_seed)
    terminal.err.print(verdict_line(partition), labels.funnel.basis, soft_wrap=True)
    if as_json:
        terminal.print_json([labels.funnel])
    else:
        terminal.out.print(terminal.table([], labels.funnel.lines()))
    terminal.err.print(f"Saved in {out}, with followers' words. Next: stream-stance train {out / TRAIN}")


def _score(sample: Path, folder: Path, as_json: bool) -> None:
    from stance_offline.weak.files import read_political
    from stance_offline.weak.sample import check, read_sample
    from stance_services import terminal
    from stance_services.study_output import check_table

    if not (labels := read_sample(sample)):
        raise StanceError(f"{sample} has no labels yet. Write favor, against or unclear under `label`.")
    if not (result := check(labels, read_political(folder))):
        raise StanceError(f"{sample} was not drawn from the pairs in {folder}. Name their folder with --out.")
    if as_json:
        terminal.print_json([result])
    else:
        terminal.out.print(check_table(result))
