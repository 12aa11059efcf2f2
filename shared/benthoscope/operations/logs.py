"""Every log record, ours or a library's, as one line of JSON on standard error."""

import logging

import structlog


def log_as_json(level: str) -> None:
    """Set up logging. `level` applies to our own records; libraries log warnings and above."""
    common: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=common, processor=structlog.processors.JSONRenderer()
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("benthoscope").setLevel(level)
    logging.captureWarnings(True)


log: structlog.typing.FilteringBoundLogger = structlog.get_logger("benthoscope")
