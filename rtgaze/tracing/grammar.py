"""Process models: probabilistic regular grammars over named regions."""

import math
import re
from collections.abc import Collection, Iterable
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from rtgaze.errors import Error

ROUNDING = 0.02  # so that three rules of 0.33 make one

_ARROW = re.compile("->|→")
_TOKEN = re.compile(r'"[^"]+"|#.*|[^\s"#]+|"')
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+|/\d+)?", re.ASCII)


class Rule(NamedTuple):
    """To reach `goal`, look at `targets` in order, then go on to the goal `then`, or stop."""

    goal: str
    targets: tuple[str, ...]
    then: str | None = None
    p: float | None = None  # by default, an equal share of what the goal's other rules leave
    name: str = ""
    where: str = ""  # its place in a file, for errors

    @property
    def label(self) -> str:
        """Its name, or else its right-hand side."""
        return self.name or " ".join([*self.targets, self.then] if self.then else self.targets)

    def __str__(self) -> str:
        return f"{self.goal} -> {self._replace(name='').label}".rstrip()

    def mistake(self, text: str) -> Error:
        return Error(f"{self.where or f'rule {str(self)!r}'}: {text}")


class Grammar:
    """Rules, of which the first names the goal to start from.

    >>> model = Grammar.parse('''
    ...     type -> R A T end    1/2
    ...     type -> T R A P end
    ...     end  -> Space
    ... ''')
    >>> model.rules[1].targets, model.rules[1].then, model.rules[1].p
    (('T', 'R', 'A', 'P'), 'end', 0.5)
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)
        if not self.rules:
            raise Error("the model has no rules; write one as 'goal -> A B C'")
        self.goals: dict[str, list[int]] = {}
        for index, rule in enumerate(self.rules):
            self.goals.setdefault(rule.goal, []).append(index)
        for indices in self.goals.values():
            self._share(indices)
        self._check_goals()

    @classmethod
    def parse(cls, text: str, source: str = "the model") -> "Grammar":
        """From lines such as `type -> R A T end 1/3`. A name that has rules is a goal; any other is a region."""
        lines = [(f"{source}, line {number}", line) for number, line in enumerate(text.splitlines(), 1)]
        rules = [rule for where, line in lines if (rule := _parse_line(line, where))]
        goals = {rule.goal for rule in rules}
        return cls(_split_goal(rule, goals) for rule in rules)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Grammar":
        try:
            return cls.parse(Path(path).read_text("utf-8-sig"), str(path))
        except OSError as error:
            raise Error(f"cannot read {path} ({error.strerror}); check the path") from None
        except UnicodeDecodeError:
            raise Error(f"{path} is not UTF-8 text; save it as that") from None

    def check_targets(self, regions: Collection[str]) -> None:
        known = set(regions)
        for rule in self.rules:
            if not known.issuperset(rule.targets):
                name = next(name for name in rule.targets if name not in known)
                raise rule.mistake(f"{name!r} is neither a region nor a goal; mend the name, or add the region")

    def _share(self, indices: list[int]) -> None:
        given = [p for index in indices if (p := self.rules[index].p) is not None]
        total, unstated = math.fsum(given), len(indices) - len(given)
        for rule in map(self.rules.__getitem__, indices):
            if rule.p is not None and not 0 < rule.p <= 1:
                raise rule.mistake(f"{rule.p:g} is not a probability; give one above 0 and at most 1")
        if total > 1 - 1e-9 if unstated else abs(total - 1) > ROUNDING:
            cure = "leave some for the rules that give none" if unstated else "make them add up to 1"
            raise rule.mistake(f"the probabilities of {rule.goal!r} add up to {total:.3g}; {cure}")
        for index in indices if unstated else ():
            if self.rules[index].p is None:
                self.rules[index] = self.rules[index]._replace(p=(1 - total) / unstated)

    def _check_goals(self) -> None:
        after: dict[str | None, set[str | None]] = {}
        before: dict[str | None, set[str | None]] = {}
        for goal, then in {(rule.goal, rule.then) for rule in self.rules}:
            after.setdefault(goal, set()).add(then)
            before.setdefault(then, set()).add(goal)
        start = self.rules[0].goal
        used, ending = _reached(start, after), _reached(None, before)
        for rule in self.rules:
            if rule.then is not None and rule.then not in self.goals:
                raise rule.mistake(f"the goal {rule.then!r} has no rules; add one")
            if rule.goal not in used:
                raise rule.mistake(f"nothing leads from {start!r} to {rule.goal!r}; mend the name, or remove the rule")
        for rule in self.rules:
            if rule.goal not in ending:
                raise rule.mistake(f"{rule.goal!r} can never finish; give it a rule that ends with no goal")


def _reached(start: str | None, links: dict[str | None, set[str | None]]) -> set[str | None]:
    found, waiting = {start}, [start]
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def _parse_line(line: str, where: str) -> Rule | None:
    tokens = [token for token in _TOKEN.findall(_ARROW.sub(" -> ", line, count=1)) if not token.startswith("#")]
    if not tokens:
        return None
    if '"' in tokens:
        raise Error(f"{where}: a quotation mark is not closed; close it")
    if tokens[1:2] != ["->"] or tokens.count("->") > 1:
        raise Error(f"{where}: this is not a rule; write one goal, an arrow and what follows, as in 'goal -> A B 1/2'")
    goal, _, *names = tokens
    p = None
    if names and _NUMBER.fullmatch(names[-1]):
        text = names.pop().replace(",", ".")
        try:
            p = float(Fraction(text) if "/" in text else text)
        except (ValueError, ZeroDivisionError, OverflowError):
            raise Error(f"{where}: {text} is not a probability; write it as 0.25 or 1/4") from None
    if number := next(filter(_NUMBER.fullmatch, names), None):
        raise Error(f'{where}: {number} is a number; put a probability last, and a region of that name as "{number}"')
    return Rule(goal.strip('"'), tuple(name.strip('"') for name in names), p=p, where=where)


def _split_goal(rule: Rule, goals: set[str]) -> Rule:
    if early := goals.intersection(rule.targets[:-1]):
        raise rule.mistake(f"the goal {min(early)!r} is not last; a regular grammar has one goal at most, at the end")
    if rule.targets and rule.targets[-1] in goals:
        return rule._replace(targets=rule.targets[:-1], then=rule.targets[-1])
    return rule
