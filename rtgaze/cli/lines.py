"""Messages as lines for people."""

from rtgaze.messages import Message


def describe(message: Message) -> str:
    """Measures that are NaN are left out, and text is quoted so that it cannot drive the terminal."""
    fields = {name: value for name, value in message.fields().items() if value == value}
    t = fields.pop("t")
    if fields.get("eye") == "combined":
        del fields["eye"]
    words = (f"{name}={round(value, 3) if isinstance(value, float) else value!r}" for name, value in fields.items())
    return f"{t:11.3f}  {message.topic:<15} {' '.join(words)}"
