"""Interpreting gaze with a model of what it was for, after Salvucci's EyeTracer: protocols, and typed words."""

from rtgaze.tracing.areas import read_regions
from rtgaze.tracing.composer import Composer
from rtgaze.tracing.grammar import Grammar, Rule
from rtgaze.tracing.lexicon import common_words, read_lexicon
from rtgaze.tracing.protocols import Protocol, protocol, protocols
from rtgaze.tracing.spelling import typing_grammar
from rtgaze.tracing.trace import Trace
from rtgaze.tracing.tracer import Tracer
from rtgaze.tracing.words import WordDecoder

__all__ = [
    "Composer",
    "Grammar",
    "Protocol",
    "Rule",
    "Trace",
    "Tracer",
    "WordDecoder",
    "common_words",
    "protocol",
    "protocols",
    "read_lexicon",
    "read_regions",
    "typing_grammar",
]
