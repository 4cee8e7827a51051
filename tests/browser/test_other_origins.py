from bryony_service.web import server

PLAY = """async ({api, token, table, player}) => {
  const headers = {Authorization: `Bearer ${token}`, "Content-Type": "application/json", "Idempotency-Key": "one"};
  const house = `${api}/v1/houses/main`;
  const {path} = await (await fetch(`${house}/stream-ticket?table=${table}`, {headers})).json();
  const source = new EventSource(api + path);
  const next = () => new Promise((resolve) => (source.onmessage = (message) => resolve(JSON.parse(message.data))));
  const move = (await next()).moves[0], heard = next();
  const bet = () => fetch(`${house}/tables/${table}/moves`, {method: "POST", headers, body: JSON.stringify({player, move})});
  await bet();
  const replayed = (await bet()).headers.get("Idempotent-Replayed"), view = await heard;
  source.close();
  return [view.as, view.stakes.length, replayed];
}"""
READ = "(url) => fetch(url).then((answer) => answer.status, () => 'kept out')"


async def test_a_page_at_a_listed_origin_bets_and_follows_its_table_and_another_page_cannot_read(browser, floor):
    player = await floor.player()
    table, own = await floor.table("roulette", player), await floor.token("player", player=player)
    page = await browser.new_page()
    with server.listen("127.0.0.1", 0) as listener:
        api = server.url_of(listener)
        async with server.serving(floor.node, listener, [floor.url]):
            await page.goto(f"{floor.url}/healthz")
            given = {"api": api, "token": own.token, "table": table, "player": player}
            assert await page.evaluate(PLAY, given) == [player, 1, "true"]
            await page.goto(f"{api}/healthz")
            assert await page.evaluate(READ, f"{floor.url}/v1/games") == "kept out"
            await page.close()
