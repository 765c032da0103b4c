"""What makes two weeks' models the same model, fitted on other days."""

import inspect
from contextlib import suppress

from fraudsel.core.arrays import digest
from fraudsel.core.settings import Settings
from fraudsel.engine.candidate import Candidate
from fraudsel.estimators.recipe import own_objects
from fraudsel.features import FeatureSet
from fraudsel.results.record import RunRecord

# A digest under each name that a reader would use for it.
Traits = dict[str, str]


def _traits(name: str, versions: list[object], features: FeatureSet, settings: Settings) -> Traits:
    parts = {
        "recipe": name,
        "version": versions,
        "features": sorted(features.names),
        "entities": sorted(features.entities.items()),
        "label delay": features.delay_days,
        "training": (settings.cv["train_days"], settings.final),
    }
    return {trait: digest(value)[:12] for trait, value in parts.items()}


def traits_of(record: RunRecord) -> Traits:
    recipe = next(entry.recipe for entry in record.candidates if entry.name == record.best)
    versions = [one["version"] for one in recipe.get("members") or [recipe]]
    return _traits(record.best, versions, record.feature_set, record.settings)


def candidate_traits(candidate: Candidate, features: FeatureSet, stored: Settings) -> Traits:
    """Those that its record would show and, for the user's own classes with no version, their source."""
    members = candidate.members or [candidate]
    found = _traits(candidate.name, [one.version for one in members], features, stored)
    if own := [*own_objects([one.steps for one in members if one.version is None])]:
        with suppress(OSError, TypeError):  # A class that was typed at a prompt has no source.
            found["code"] = digest(*map(inspect.getsource, own))[:12]
    return found


def changed(old: Traits, new: Traits) -> list[str]:
    """The traits that both know, and that differ."""
    return [trait for trait, value in new.items() if old.get(trait, value) != value]


def rule_of(record: RunRecord) -> str:
    return digest(record.decision.rule, record.decision.reviews_per_day, record.settings.costs)[:12]
