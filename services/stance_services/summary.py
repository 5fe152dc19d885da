"""What a run prints at its end."""

from stance_services.terminal import out, plain, table
from stance_services.views.leaders import describe_unseen
from stance_services.views.status import account_for, describe
from stream_stance.store import Store
from stream_stance.store.status import Counts, read_rejected

_REJECTED_SHOWN = 3


def print_summary(store: Store, run: Counts) -> None:
    out.print(table([], account_for(run), title="This run"))
    if run.rejected:
        for record in read_rejected(store, latest=min(run.rejected, _REJECTED_SHOWN)):
            out.print(plain(f"{record.source}, line {record.line}: {record.detail}"), soft_wrap=True)
        out.print("`stream-stance show rejected` lists the rejected records.")
    out.print()
    out.print(table([], describe(store), title="In the state"))
    if unseen := describe_unseen(store):
        out.print(unseen, soft_wrap=True)
