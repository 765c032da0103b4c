"""An option is declared once, and is then a keyword, a TOML key and a flag."""

import inspect

import numpy as np
import pytest
from typer.testing import CliRunner

import fraudsel as fs
from fraudsel.cli import app, config
from fraudsel.cli.flags import flags_of
from fraudsel.core.settings import Settings
from fraudsel.core.weekly_settings import WeeklySettings


@pytest.mark.parametrize(("name", "options"), [("select", Settings), ("reselect", WeeklySettings)])
def test_help_shows_every_option(name, options):
    function, shown = getattr(fs, name), CliRunner().invoke(app, [name, "--help"]).output
    for option, field in options.model_fields.items():
        assert inspect.signature(function).parameters[option].default == field.default
        assert f"{option}: {field.description.split()[0]}" in function.__doc__
    assert all(flag.name in shown for flag in flags_of(options))
    assert "<bool>" not in shown


def test_every_option_is_a_key_of_the_config_file(tmp_path):
    names = set(WeeklySettings.model_fields) - {"trusted"}
    (tmp_path / "all.toml").write_text("\n".join(f"{name} = 1" for name in names))
    assert set(config.load(tmp_path / "all.toml").options) == names


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"metrcs": ["f1"]}, "Did you mean 'metrics'"),
        ({"delay_days": -1}, "delay_days is -1"),
        ({"delay_days": 7.5}, "delay_days is 7.5"),
        ({"search": "fast"}, "'exhaustive' or 'race'"),
        ({"as_of": "01/02/2024"}, "YYYY-MM-DD"),
        ({"costs": 5}, r"Costs\(alert=5\)"),
        ({"costs": {"alrt": 5}}, "alrt"),
        ({"costs": {"alert": 5, "mised": 3}}, "mised"),
        ({"cache": True}, "not a folder"),
    ],
)
def test_a_bad_value_names_the_option_and_the_mend(given, said):
    with pytest.raises(fs.InputError, match=said):
        Settings.of(given)


def test_values_as_users_type_them():
    given = {
        "features": np.array([0, 1]),
        "exclude": "a",
        "seed": np.int8(3),
        "entities": {"pair": "a+b", "one": ["c+d"]},
    }
    settings = Settings.of(given)
    assert (settings.features, settings.exclude, settings.seed) == (["0", "1"], ["a"], 3)
    assert settings.entities == {"pair": ["a", "b"], "one": ["c+d"]}
