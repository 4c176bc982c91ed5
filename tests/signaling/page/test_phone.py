async def test_only_the_person_is_told_of_the_phones_link(office):
    access = office.board.access
    for invite in "", "wrong", access.invite("n1-home", "operator"), access.invite("n1-other", "person"):
        assert (await office.http.post(f"/r/n1-home/phone?invite={invite}")).status == 403
    answer = await office.http.post(f"/r/n1-home/phone?invite={access.invite('n1-home', 'person')}")
    assert await answer.json() == {"link": None, "qr": [], "lan": False, "self_made": False}
    assert (await office.http.get("/sayline.crt")).status == 404
