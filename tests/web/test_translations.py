import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import lesionscope
from lesionscope.records.record import DIAGNOSES, REFERRAL_STATUSES
from lesionscope.web import words

PACKAGE = Path(lesionscope.__file__).parent


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("web/translations/*.po")), ids=lambda path: path.stem)
def test_a_language_has_every_text_and_no_other(path):
    found = extract_from_dir(
        PACKAGE, [("**.py", "python"), ("**.html", "jinja2")], {"**.html": {"silent": "false"}}
    )
    with path.open("rb") as file:
        translated = {
            message.id: message.string for message in read_po(file) if message.id and message.string
        }
    assert set(translated) == {text for _, _, text, *_ in found}
    for text, translation in translated.items():
        assert sorted(re.findall(r"%\S{0,20}?[sd]\b|{\w+}", text)) == sorted(
            re.findall(r"%\S{0,20}?[sd]\b|{\w+}", translation)
        )


def test_no_template_has_words_outside_gettext():
    for path in PACKAGE.glob("web/templates/**/*.html"):
        text = re.sub(
            r"{% block (kind|layout) %}[\w-]+|{#.*?#}|{%.*?%}|{{.*?}}|<code>.*?</code>",
            "",
            path.read_text(),
            flags=re.DOTALL,
        )
        assert set(re.findall(r"[A-Za-z]+", re.sub(r"<[^>]*>|[\w-]+=\"\"", " ", text))) <= {
            "lesionscope",
            "mm",
        }, path


def test_every_stored_name_has_words():
    assert set(words.DIAGNOSES) == {name for names in DIAGNOSES.values() for name in names}
    assert tuple(words.REFERRAL_STATUSES) == REFERRAL_STATUSES


def test_spanish_says_that_it_is_model_translated(screen):
    page = screen.post("/language", language="es").text
    assert '<html lang="es"' in page and "Traducido por un modelo" in page


def test_the_health_workers_sheets_use_the_words_on_the_screen():
    page = (Path(__file__).parents[2] / "docs" / "health-worker.html").read_text()
    english, spanish = (re.findall(r"<kbd>(.*?)</kbd>", sheet) for sheet in page.split("<article")[1:])
    with (PACKAGE / "web/translations/es.po").open("rb") as file:
        catalogue = read_po(file)
    assert english and [catalogue[text].string for text in english] == spanish
