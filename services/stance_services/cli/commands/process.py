from stance_services.cli.registry import Panel, command
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.kafka import KafkaSettings, WorkerSettings
from stream_stance.settings.model import ModelSettings
from stream_stance.settings.sources import LiveSettings, RosterSettings
from stream_stance.settings.store import StoreSettings


@command(Panel.CLUSTER)
def process(
    worker: WorkerSettings,
    kafka: KafkaSettings,
    where: StoreSettings,
    roster: RosterSettings,
    model: ModelSettings,
    live: LiveSettings,
    analysis: AnalysisSettings,
) -> None:
    """Count what is in Kafka into Redis, and analyse it. Any number of workers may run."""
    import logging

    from stance_services.cluster.analysis import ProcessSettings
    from stance_services.cluster.connection import open_kafka
    from stance_services.cluster.health import Health, serving_health
    from stance_services.cluster.rosters import Board, Posted
    from stance_services.cluster.worker import Worker
    from stream_stance.classifier import Classifier
    from stream_stance.errors import StanceError
    from stream_stance.roster import read_roster
    from stream_stance.store import open_store

    if not where.redis:
        raise StanceError("Workers share one Redis. Say where it is: --redis URL, or STANCE_REDIS.")
    leaders = read_roster(roster.leaders) if roster.leaders else []
    health = Health(worker.stall)
    with (
        serving_health(health, worker.worker_host, worker.worker_port, worker.worker_token) as address,
        open_kafka(kafka) as topics,
        open_store(where, create=True) as store,
    ):
        logging.getLogger(__name__).info("Roles: %s. Health: %s/healthz", ", ".join(worker.roles), address)
        classifier = Classifier(model.model, model.threads) if "quotes" in worker.roles else None
        if leaders:
            Board(topics).post(Posted(given=leaders))
        Worker(store, topics, classifier, ProcessSettings(kafka, worker, where, live, analysis), health).run()
