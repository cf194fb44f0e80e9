from tests.support.service import ADMIN_KEY, problem, speech

OTHER_KEY = "another-admin-key-for-the-tests"


def status(api, key):
    return api.with_key(key).request("GET", "/v1/keys").status_code


def test_secret_is_shown_once_and_never_stored(api, site):
    secret = api.create_key("door", "lab")["key"]
    assert [key["role"] for key in api.read("/v1/keys")["items"]] == ["admin", "door"]
    everything = f"{api.read('/v1/keys')} {api.events()} {site.sql('SELECT * FROM keys')}"
    assert secret not in everything and ADMIN_KEY not in everything


def test_revoked_key_is_dead_on_its_next_request_to_any_replica(api, site):
    with site.app() as replica:
        for next_body in (speech(1), b"not audio"):
            key = api.create_key("door", "*")
            door = replica.with_key(key["key"])
            door.identify(speech(1))
            assert api.request("DELETE", f"/v1/keys/{key['id']}").status_code == 204
            assert problem(door.try_identify(next_body)) == (401, "unauthorized")


def test_last_admin_key_cannot_be_revoked(api):
    (first,) = api.read("/v1/keys")["items"]
    assert problem(api.request("DELETE", f"/v1/keys/{first['id']}")) == (409, "last_admin_key")


def test_doors_need_a_zone_and_other_roles_take_none(api):
    for request in ({"role": "door"}, {"role": "enroller", "zone": "lab"}, {"role": "root"}):
        assert problem(api.request("POST", "/v1/keys", json={"name": "x"} | request)) == (422, "invalid_request")


def test_changing_the_admin_key_setting_revokes_the_old_key(site):
    for current, old in ((ADMIN_KEY, OTHER_KEY), (OTHER_KEY, ADMIN_KEY), (ADMIN_KEY, OTHER_KEY)):
        with site.app(admin_key=current) as api:
            assert (status(api, current), status(api, old)) == (200, 401)


def test_restart_does_not_revive_a_revoked_admin_key(site):
    with site.app() as api:
        (first,) = api.read("/v1/keys")["items"]
        second = api.create_key("admin")["key"]
        assert api.request("DELETE", f"/v1/keys/{first['id']}").status_code == 204
    with site.app() as api:
        assert (status(api, ADMIN_KEY), status(api, second)) == (401, 200)


def test_command_line_manages_keys_with_no_key_at_hand(sqlite_site):
    with sqlite_site.app() as api:
        secret = sqlite_site.command("keys", "create", "rescue", "--role", "admin").stdout.strip()
        assert status(api, secret) == 200
        key_id, *_, name = sqlite_site.command("keys", "list").stdout.splitlines()[-1].split()
        assert name == "rescue"
        assert sqlite_site.command("keys", "revoke", key_id).returncode == 0
        assert status(api, secret) == 401


def test_key_can_read_its_own_description_but_not_its_secret(api):
    created = api.create_key("door", "lab")
    secret = created.pop("key")
    assert api.with_key(secret).read("/v1/me") == created
