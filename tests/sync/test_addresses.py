import pytest

from benthoscope.errors import InvalidInputError
from benthoscope_gateway.remote.addresses import is_allowed, is_public, parse_url


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "::10.0.0.1"),
        *("64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_private_addresses_in_every_spelling(address):
    assert not is_public(address)


def test_public_addresses():
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"]))


def test_a_host_is_allowed_whole_or_on_one_port():
    url = parse_url("https://Biigle.Example:8443/x")
    allowed = ["biigle.example"], ["BIIGLE.example:8443"], ["biigle.example:443", "example"]
    assert [is_allowed(url, hosts) for hosts in allowed] == [True, True, False]


@pytest.mark.parametrize(
    "text", ["file:///a", "example.org", "https://a:b@example.org", "http://a:b"]
)
def test_other_urls_are_refused(text):
    with pytest.raises(InvalidInputError):
        parse_url(text)
