import re

from bryony_service.web.api.app import application
from bryony_service.web.api.openapi.operations import operations
from tests.contract import document
from tests.docs import generate
from tests.docs.examples import ROOT, pages


def test_each_generated_part_is_on_one_page_as_the_source_declares_it():
    assert sorted(name for page in pages() for name in generate.parts_of(page)) == sorted(generate.PARTS)
    assert [page for page in pages() if page.read_text() != generate.written(page)] == [], (
        "python -m tests.docs.generate"
    )


def test_the_generated_parts_say_what_they_should():
    assert "- `insufficient_funds`: " in generate.errors().partition("## 409")[2].partition("## ")[0]
    assert len(re.findall("^- `", generate.errors(), re.MULTILINE)) == len(generate.declared())
    assert "- `--port`: The port to listen on" in generate.serve_flags()


def test_the_schema_has_every_code_in_the_source():
    declared = {code.name for code in generate.declared()}
    assert declared <= set(document.__wrapped__()["components"]["schemas"]["ErrorCode"]["enum"])


def test_every_route_that_the_manual_names_is_served():
    served = {
        (each.method.upper(), re.sub(r"{.*?}", "{}", each.path.removeprefix("/v1/houses/{house}")))
        for each in operations(application())
    }
    text = re.sub(r"{\w+}", "{}", "".join(page.read_text() for page in pages()))
    named = set(re.findall(r"`(GET|POST|PATCH|DELETE) (/[^`? ]+)", text))
    assert len(named) > 10
    assert named - served == set()


def test_every_page_is_linked_from_the_readme_or_the_list_of_games():
    lists = ROOT / "README.md", ROOT / "docs/games/README.md"
    linked = {page.parent / target for page in lists for target in re.findall(r"\]\(([^)#]+)", page.read_text())}
    assert set(pages()) - linked == {ROOT / "README.md"}


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    broken = []
    for page in pages():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE) if anchor and file.is_file() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not file.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.relative_to(ROOT)}: {target}#{anchor}")
    assert broken == []
