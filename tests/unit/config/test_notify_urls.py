import pytest

from integration.config.notify_urls import check_password, split_urls


@pytest.mark.parametrize("password", ["p@ss", "p#ss", "p/ss", "p?ss", "12#ss", "12/ss", "p@s/s", "p@s#s", "/ss", "ss@"])
def test_a_password_with_a_delimiter_is_refused(password):
    with pytest.raises(ValueError, match="%40"):
        check_password(f"mailtos://me:{password}@smtp.example.com?from=a@shop.example")


@pytest.mark.parametrize(
    "rest",
    [
        "me:p%40s:s@smtp.example.com:587?from=a@shop.example",
        "me@shop.example:pass@smtp.example.com",
        "me:pass@example.com/to@shop.example",
        "relay:25?to=a@shop.example",
        "relay/to@shop.example",
        "localhost:25/to@shop.example",
        "[::1]:25?to=a@shop.example",
    ],
)
def test_other_mail_urls_are_accepted(rest):
    assert check_password(f"mailtos://{rest}") is None


def test_only_a_separator_before_a_scheme_splits():
    text = " mailto://h?to=a@b.example,c@d.example,json://h/?next=http://x \n slack://a/b/c,"
    assert split_urls(text) == ["mailto://h?to=a@b.example,c@d.example", "json://h/?next=http://x", "slack://a/b/c"]
