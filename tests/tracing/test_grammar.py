import pytest

import rtgaze
from rtgaze.tracing import Grammar, Rule, Tracer, common_words, read_lexicon, typing_grammar
from tests.tracing.helpers import KEYS, REGIONS, TABLE_1


def plain(grammar):
    return [(rule.goal, rule.targets, rule.then, pytest.approx(rule.p)) for rule in grammar.rules]


def test_text_and_python_give_the_same_model():
    built = [Rule("type", tuple(word), "end") for word in ("RAT", "TRAP", "PART")] + [Rule("end", ("Space",))]
    assert plain(Grammar.parse(TABLE_1)) == plain(Grammar(built))


def test_a_file_as_people_save_it(tmp_path):
    text = '\ufeffa→"1" "left half" b\t0,25 # note -> here\r\n\r\na->b\r\nb ->\r\n'
    (tmp_path / "m.txt").write_bytes(text.encode())
    rules = [("a", ("1", "left half"), "b", 0.25), ("a", (), "b", 0.75), ("b", (), None, 1)]
    assert plain(Grammar.read(tmp_path / "m.txt")) == rules


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a -> R\n\nR A T", "line 3: this is not a rule"),
        ("a b -> R", "line 1: this is not a rule"),
        ("a -> R -> T", "line 1: this is not a rule"),
        ("a -> R 1/2\na -> T 1/3", "line 2: the probabilities of 'a' add up to 0.833"),
        ("a -> R 1\na -> T", "line 2: .* leave some"),
        ("a -> R\na -> T 1/0", "line 2: 1/0 is not a probability"),
        ("a -> R 3", "line 1: 3 is not a probability"),
        ("a -> 1 R", "line 1: 1 is a number"),
        ('a -> "R', "line 1: a quotation mark"),
        ("a -> b R\nb -> T", "line 1: the goal 'b' is not last"),
        ("a -> R ned\nend -> T", "line 2: nothing leads from 'a' to 'end'"),
        ("a -> R\na -> b\nb -> T b", "line 3: 'b' can never finish"),
        ("# only\na -> R\na -> Spcae", "line 3: 'Spcae' is neither a region nor a goal"),
        ("# nothing", "no rules"),
    ],
)
def test_a_mistake_gets_its_line(text, complaint):
    with pytest.raises(rtgaze.Error, match=complaint):
        Tracer(Grammar.parse(text), REGIONS)


def test_the_four_typing_grammars():
    def rules(kind):
        return {str(rule): round(rule.p, 2) for rule in typing_grammar(kind, {"aba": 3, "abb": 1}).rules}

    assert rules("simple") == {"type -> a type": 0.33, "type -> b type": 0.33, "type ->": 0.33}
    assert rules("full") == {"type -> a b a": 0.75, "type -> a b": 0.25}
    assert rules("first-order")["after_a -> b after_b"] == 0.57
    assert rules("second-order") == {
        "type -> a after_a": 1,
        "after_a -> b after_ab": 1,
        "after_ab -> a after_ba": 0.75,
        "after_ab ->": 0.25,
        "after_ba ->": 1,
    }


def test_wordfreq_in_any_language_that_the_keys_can_spell():
    pytest.importorskip("wordfreq")
    french = common_words("fr", 500, KEYS)
    assert len(french) == 500 and french["de"] > french["être"]
    with pytest.raises(rtgaze.Error, match="cannot spell the language 'ru'"):
        common_words("ru", 500, KEYS)
    with pytest.raises(rtgaze.Error, match="no word list for 'xx'"):
        common_words("xx", 500, KEYS)


@pytest.mark.parametrize(
    "text",
    ["the 9\ncafé 2.5\n", '\ufeffword;count\r\n"the";"9"\r\n\r\ncafe\u0301;2,5\r\n', "the,4\ncafé\t25e-1\nthe,5"],
)
def test_a_lexicon_as_people_save_it(tmp_path, text):
    (tmp_path / "words").write_bytes(text.encode())
    assert read_lexicon(tmp_path / "words") == {"the": 9, "café": 2.5}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a 1\nb -2", "line 2: -2 is not a frequency"),
        ("a\nb c", "line 2: this is not one word"),
        ("Mary Ann\nb", "line 1: this is not one word"),
        ("a,n/a\nb,1", "line 1: this is not one word"),
        ("a 1,000", "comma"),
        ("", "no words"),
    ],
)
def test_a_faulty_lexicon(tmp_path, text, complaint):
    (tmp_path / "words").write_text(text)
    with pytest.raises(rtgaze.Error, match=complaint):
        read_lexicon(tmp_path / "words")
