"""The `lesionscope` program."""

from lesionscope.commands.program import Program

main = Program(
    name="lesionscope",
    help="Screen photos of skin lesions and tongues. A research aid, not a certified medical device.",
    modules={
        "screen": "lesionscope.commands.screen",
        "serve": "lesionscope.commands.serve",
        "models": "lesionscope.commands.models",
        "users": "lesionscope.commands.accounts",
        "tokens": "lesionscope.commands.accounts",
    },
)
