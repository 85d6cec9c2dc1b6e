from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from claude_signals.base import block_yaml

texts = st.text(max_size=20) | st.sampled_from(["null", "No", "1e3", "a: b", "- a", "2026-01-01"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@settings(deadline=None, database=None)
@given(st.dictionaries(texts, values, max_size=3))
def test_a_yaml_parser_reads_back_what_was_written(content):
    assert YAML(typ="safe", pure=True).load(block_yaml.dumps(content)) == content
