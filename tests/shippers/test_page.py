import re

from harness import ROOT
from recipes import RECIPES


def test_the_page_quotes_every_recipe_exactly():
    page = (ROOT / "docs" / "recipes.md").read_text()
    quotes = re.findall(r"\]\(recipes/([^)]+)\)[^\n]*\n\n```\w*\n(.*?)```", page, re.DOTALL)
    assert dict(quotes) == {path.name: path.read_text() for path in RECIPES.iterdir() if path.is_file()}
