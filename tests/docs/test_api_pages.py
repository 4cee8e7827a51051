import re

from bryony_service.web.api.app import application
from bryony_service.web.api.openapi.operations import operations
from tests.contract import document
from tests.docs import generate
from tests.docs.examples import ROOT, pages


def test_the_page_of_errors_is_as_the_source_declares_them():
    assert "| `insufficient_funds` | 409 |" in generate.page()
    assert generate.PAGE.read_text() == generate.page(), "Run `python -m tests.docs.generate`."


def test_the_schema_has_every_code_in_the_source():
    declared = {code.name for code in generate.declared()}
    assert declared <= set(document.__wrapped__()["components"]["schemas"]["ErrorCode"]["enum"])


def test_the_map_of_routes_leaves_no_resource_out():
    routes = (ROOT / "docs/front-end/api.md").read_text().partition("## Routes")[2].partition("\n## ")[0]
    served = {
        re.match(r"(/v1)?/[^/]+", each.path.removeprefix("/v1/houses/{house}"))[0] for each in operations(application())
    } | {"/docs"}
    assert set(re.findall(r"`(/[^`{]+)`", routes)) == served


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
