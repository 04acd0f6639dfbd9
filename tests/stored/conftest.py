from tests.widgets.conftest import open_widget  # noqa: F401
