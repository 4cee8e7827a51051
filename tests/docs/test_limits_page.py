import re

from tests.docs import generate, limits


def test_a_figure_is_its_constant_in_the_unit_that_suits_it():
    template = "{ledger.accounts.MAX_BALANCE}, {web.api.reading.MAX_BODY:bytes}, {base.clock.JUMP_LIMIT:seconds}"
    assert limits.text(template) == "9,007,199,254,740,991, 64 KiB, 7 days"
    assert limits.text("{base.clock.STEP_LIMIT:seconds}, {usecases.seed_files.Seed.tables}") == "1 minute, 200"


def test_no_figure_is_written_by_hand():
    assert re.findall(r".*\d.*", re.sub(r"{.*?}", "", limits.TEMPLATE)) == []


def test_each_error_code_is_one_that_is_given():
    codes = set(re.findall(r"\(`(\w+)`\)", limits.TEMPLATE))
    assert len(codes) > 15
    assert codes - {code.name for code in generate.declared()} == set()


def test_every_constant_that_is_named_as_a_limit_is_on_the_page():
    named = {
        f"{module}.{constant}"
        for (_, module), source in limits.SOURCES.items()
        if not module.startswith("games.")
        for constant in re.findall(r"^(MAX_\w+|[A-Z_]+_LIMIT) = (?!\w+\.declare)", source, re.M)
    }
    assert len(named) > 30
    assert named - limits.constants() == set(), "add them to tests/docs/limits.template"
