from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.text import spellings
from jaxmuto.text.documents import Documents


@given(st.lists(st.text("abé ", max_size=40), max_size=30), st.sampled_from([2, 5, 23]))
def test_every_chunk_gets_its_own_spelling_whatever_the_cache_holds(texts, bits):
    with mock.patch.multiple(spellings, _MOST_SLOT_BITS=bits, _BLOCK_CHARACTERS=30):
        found = spellings.read_spellings(Documents(texts, texts), "text", markup=False)
    chunks = [found.chunks[item] for block in found.blocks for item in block.items]
    assert chunks == [chunk for text in texts for chunk in text.split(" ")]
    assert len(set(found.chunks)) == len(found.chunks)
