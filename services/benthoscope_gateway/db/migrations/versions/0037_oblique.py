"""Reserved for oblique"""

revision = "0037"
down_revision = "0036"


def upgrade() -> None:
    pass
