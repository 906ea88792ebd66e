"""Dagster's definitions, by the names that selections, launches and run configs use."""

import dagster as dg

from freemind_dagster.definitions import defs


def definitions():
    repository = defs.get_repository_def()
    graph = repository.asset_graph
    return {
        "assets": {
            key.to_user_string(): {
                "group": graph.get(key).group_name,
                "partitions": getattr(graph.get(key).partitions_def, "name", None),
                "checks": sorted(check.name for check in graph.get(key).check_keys),
            }
            for key in sorted(graph.get_all_asset_keys())
        },
        "jobs": {job.name: _job(job) for job in repository.get_all_jobs() if not job.name.startswith("__")},
        "schedules": {
            schedule.name: {
                "job": schedule.job_name,
                "cron": schedule.cron_schedule,
                "zone": schedule.execution_timezone,
            }
            for schedule in repository.schedule_defs
        },
        "sensors": sorted(sensor.name for sensor in repository.sensor_defs),
    }


def _job(job):
    resources = job.run_config_schema.config_type.fields["resources"].config_type.fields
    described = {
        "assets": sorted(key.to_user_string() for key in job.asset_layer.executable_asset_keys),
        "ops": sorted(node.name for node in job.nodes),
        "run_config": {
            f"resources.{resource}.config.{name}": {"default": field.default_value}
            for resource, section in resources.items()
            for name, field in _fields(_fields(section).get("config")).items()
            if field.default_provided
        },
        "required": [] if _runs_without_config(job) else ["a run config"],
    }
    return {key: value for key, value in described.items() if value}


def _fields(section):
    return getattr(section.config_type, "fields", {}) if section else {}


def _runs_without_config(job):
    try:
        dg.validate_run_config(job, {})
    except dg.DagsterInvalidConfigError:
        return False
    return True
