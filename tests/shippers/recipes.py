"""The files that docs/recipes.md shows."""

import re

from harness import ROOT

RECIPES = ROOT / "docs" / "recipes"


def recipe(name, places):
    """A recipe's text with other ports and paths. One pass, so that no new port is taken for an old one."""
    text = (RECIPES / name).read_text()
    places = {str(old): str(new) for old, new in places.items()}
    assert all(old in text for old in places), f"{name} no longer has all of {list(places)}"
    return re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], text)


def serve_recipe(serve, name, places):
    """The harness's --listen flag would beat a `listen` in the file, so that one is given again."""
    config = recipe(name, places)
    flags = [f"--listen={address}" for address in re.findall(r"^listen = (.*)", config, re.MULTILINE)]
    return serve(*flags, config=config)
