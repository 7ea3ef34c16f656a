"""Terms, stems and stop words against Lucene 4.10, NLTK and Weka."""

import os
import random
import subprocess
from collections import Counter
from itertools import pairwise
from pathlib import Path

from nltk.stem import PorterStemmer
from support import require_corpus, require_file, require_program

from wekafs import load_corpus
from wekafs.text import TermCounter
from wekafs.text.stemming import stem_porter
from wekafs.text.stop_words import resolve_stop_words
from wekafs.weka.jvm import java_class


def find_lucene_mismatches(texts, directory):
    jars = [
        str(require_file(f"/usr/share/java/lucene-{module}-4.10.4.jar", "liblucene4.10-java"))
        for module in ("core", "analyzers-common")
    ]
    java = require_program("java", "default-jdk-headless")
    source, path = Path(__file__).with_name("LuceneTerms.java"), directory / "texts"
    path.write_text("\0".join(texts))
    command = [java, "-cp", os.pathsep.join(jars), source, path]
    lines = subprocess.check_output(command, text=True).splitlines()
    counter = TermCounter(terms="lucene")
    counts = counter.fit_transform(texts)
    names = counter.get_feature_names_out()
    spans = (slice(*bounds) for bounds in pairwise(counts.indptr))
    rows = (
        dict(zip(names[counts.indices[span]], counts.data[span], strict=True)) for span in spans
    )
    return [
        (text, line)
        for text, line, actual in zip(texts, lines, rows, strict=True)
        if actual != Counter(line.split())
    ]


def test_terms_match_lucene_on_edge_cases_and_random_text(tmp_path):
    texts = [
        "The U.S. company's 1,000.50 dlrs; re:oil a_b __x__ 3.5pct B2B x.5 'quoted' 1;2 a..b",
        "a an and are as at be but by for if in into is it no not of on or such that the their",
        "then there these they this to was will with from has he its were which",
        "Señor naïve Ångström cafés Москва हिन्दी भाषा 한국어 中文 ひらがな カタカナ ภาษาไทย ١٢٣",
    ]
    rng = random.Random(0)
    texts += ["".join(rng.choices("aBséж中12_.,:;'\"-@/ \n·", k=30)) for _ in range(3000)]
    assert find_lucene_mismatches(texts, tmp_path) == []


def test_terms_match_lucene_on_reuters(tmp_path):
    require_corpus("reuters21578.tar.gz")
    assert find_lucene_mismatches(list(load_corpus("reuters21578").texts), tmp_path) == []


def test_stems_match_nltk_where_snowball_differs_from_porter_reference():
    fragments = (
        "a e i o y b c k l s t x ' é bl log bli logi ed ing ies eed ss kk cc ic at iz ness er"
    )
    rng = random.Random(0)
    words = {"".join(rng.choices(fragments.split(), k=rng.randint(1, 5))) for _ in range(40_000)}
    words = [*sorted(words), "flyying", "heyying", "revved", "analogies", "assemblies"]
    nltk = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)
    assert stem_porter(words) == [nltk.stem(word) for word in words]


def test_long_stop_list_matches_weka_rainbow():
    rainbow = java_class("weka.core.stopwords.Rainbow")()
    field = rainbow.getClass().getDeclaredField("m_Words")
    field.setAccessible(True)
    rainbow.isStopword("a")  # Populates m_Words.
    assert resolve_stop_words("long", "english") == sorted(map(str, field.get(rainbow)))
