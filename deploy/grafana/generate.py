"""Writes the dashboards in `dashboards/`. Run it after a change: `make generate`."""

import json
from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import DataSourceRef, FieldColorModeId

FOLDER = Path(__file__).parent / "dashboards"
PROMETHEUS = DataSourceRef(type_val="prometheus", uid="prometheus")


def panel(kind, title: str, about: str, unit: str, queries: dict[str, str]):
    built = kind.Panel().title(title).description(about).datasource(PROMETHEUS).unit(unit)
    for letter, (legend, expression) in zip("ABCDEFG", queries.items(), strict=False):
        built.with_target(prometheus.Dataquery().ref_id(letter).expr(expression).legend_format(legend))
    return built


def chart(title: str, about: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True)
    return panel(timeseries, title, about, unit, queries).legend(legend).span(12).height(8)


def figure(title: str, about: str, unit: str, expression: str) -> stat.Panel:
    neutral = dashboard.FieldColor().mode(FieldColorModeId.FIXED).fixed_color("text")
    latest = common.ReduceDataOptions().calcs(["last"])
    built = panel(stat, title, about, unit, {title: expression})
    return built.color_scheme(neutral).reduce_options(latest).span(8).height(4)


def firing(title: str, kind: str) -> stat.Panel:
    return figure(title, "Firing now, muted or not.", "none", f'max(stance_alerts_firing{{kind="{kind}"}})')


def batch_time(quantile: float) -> str:
    return f"histogram_quantile({quantile}, sum by (le) (rate(stance_batch_duration_seconds_bucket[5m])))"


GAP = "Share in favor when quoting one's own community, less that when quoting another, over a day."
PANELS = {
    "Polarization": [
        figure("Affective gap", GAP, "none", "max(stance_affective_gap)"),
        figure(
            "Corrected gap",
            "Corrected for the model's errors.",
            "none",
            "max(stance_affective_gap_corrected)",
        ),
        firing("Shifts", "polarization_shift"),
        chart(
            "Affective gap and its 95% interval",
            GAP,
            "none",
            {
                name: f"max(stance_affective_gap{end})"
                for name, end in (("gap", ""), ("low", "_low"), ("high", "_high"))
            },
        ),
        chart(
            "Who favors whom",
            "Share in favor, by the followers' community and the leaders' community.",
            "percentunit",
            {"{{followers}} on {{leaders}}": "max by (followers, leaders) (stance_favor_ratio)"},
        ),
        chart(
            "Audience separation",
            "0 if followers repost across communities as by chance, 1 if never. It needs no model.",
            "none",
            {"separation": "max(stance_audience_separation)"},
        ),
        chart(
            "Network structure",
            "Modularity is high even in random networks: read its changes, not its level.",
            "none",
            {
                "{{network}} modularity": "max by (network) (stance_modularity)",
                "agreement": "max(stance_partition_agreement)",
            },
        ),
    ],
    "Campaigns": [
        firing("Coordinated campaigns", "coordinated_campaign"),
        firing("Hostile surges", "hostile_surge"),
        figure("Warm-up", "Of the slowest detector.", "percentunit", "min(stance_detector_readiness_ratio)"),
        chart(
            "Active alerts",
            "The evidence is on the monitor's page, at /alerts/ID.",
            "none",
            {"{{id}} {{leader}}": "max by (id, leader) (stance_alert_active)"},
        ),
        chart(
            "Accounts named",
            "In each active campaign. Coordination alone shows no deceit.",
            "none",
            {"{{leader}} ({{id}})": "max by (id, leader) (stance_campaign_accounts)"},
        ),
        chart(
            "Who draws opposition",
            "Against-quotes over a day, for the most opposed leaders.",
            "none",
            {"{{leader}}": "max by (leader) (stance_leader_against_quotes)"},
        ),
        chart(
            "Quotes by stance",
            "Quotes counted an hour, less those deleted.",
            "none",
            {"{{stance}}": "3600 * max by (stance) (deriv(stance_quotes[15m]))"},
        ),
    ],
    "Pipeline health": [
        figure(
            "Since the last pass", "When analysis last published.", "s", "min(stance_last_pass_age_seconds)"
        ),
        figure(
            "Behind the present",
            "How far analysis trails the clock.",
            "s",
            "time() - max(stance_analysed_until_timestamp_seconds)",
        ),
        figure("Not collected", "Gaps in the last analysed day.", "s", "max(stance_uncollected_seconds)"),
        chart("Records", "By outcome.", "ops", {"{{outcome}}": "outcome:stance_events:rate5m"}),
        chart(
            "Rejected records",
            "`stream-stance show rejected` lists them.",
            "ops",
            {"{{reason}}": "max by (reason) (rate(stance_rejected_records_total[5m]))"},
        ),
        chart(
            "Batch time",
            "To classify and store one batch.",
            "s",
            {"median": batch_time(0.5), "99%": batch_time(0.99)},
        ),
        chart(
            "Waiting",
            "Kafka's lag in a cluster, quotes whose claim is unknown, and unsent notifications.",
            "none",
            {
                "{{topic}}": "topic:stance_consumer_lag_records:sum or label_replace("
                'max(stance_quotes_awaiting_claim), "topic", "claims", "", "")',
                "notifications": "max(stance_notifications_pending)",
            },
        ),
        chart(
            "Redis memory",
            "Writes stop when it is full.",
            "bytes",
            {"used": "max(stance_store_memory_bytes)"},
        ),
        chart(
            "Process memory",
            "Resident memory of each process.",
            "bytes",
            {"{{instance}}": 'process_resident_memory_bytes{job=~"stance.*"}'},
        ),
    ],
}


def dashboards() -> dict[str, str]:
    """File name to JSON."""
    files = {}
    for title, panels in PANELS.items():
        name = title.lower().replace(" ", "-")
        board = dashboard.Dashboard(title).uid(f"stance-{name}").tags(["stream-stance"])
        board.refresh("30s").time("now-6h", "now").timezone("utc").readonly()
        for number, one in enumerate(panels, 1):
            board.with_panel(one.id(number))
        files[f"{name}.json"] = json.dumps(board.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"
    return files


if __name__ == "__main__":
    for file, content in dashboards().items():
        (FOLDER / file).write_text(content, encoding="utf-8")
