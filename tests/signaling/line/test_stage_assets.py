"""A stage in a project's root gets its own files, and nothing else of the project."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.signaling.line.stage.references import references_in
from tests.signaling.line.test_stage import mounted

PRIVATE_KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\n"
PROJECT = (
    *("credentials.json", "config/id_rsa", "config/production.json", "config.json", "settings.js", "dump.csv"),
    *("package.json", "server.js", "src/db.js", "admin.html", "notes.md", "main.py", "scans/passport.png"),
    "passport.png",
)


def script(source):
    return f"<script type=module>{source}</script>"


# A page, the files that it uses, and what those hold.
STAGES = {
    "markup": (
        '<link rel=stylesheet href="./css/look.css?v=2"><img srcset="a%20b.png 1x, c.png 2x"><video poster=p.jpg>'
        '<source src="clip.mp4#t=3"></video><a href="more/two.html">Two</a><svg><use href="icons.svg#x"/></svg>'
        '<p style="background: url(dots.gif)" data-full="big.webp"><a href="sales.csv">Sales</a>',
        {
            "css/look.css": '@import "base.css"; @font-face { src: url("../fonts/a.woff2") }',
            **dict.fromkeys(["css/base.css", "fonts/a.woff2", "a b.png", "c.png", "p.jpg", "clip.mp4"], ""),
            "more/two.html": '<script src="two.js"></script>',
            **dict.fromkeys(["more/two.js", "icons.svg", "dots.gif", "big.webp", "sales.csv"], ""),
        },
    ),
    "modules": (
        '<script type="importmap">{"imports": {"lib": "./vendor/lib.js", "addons/": "./vendor/addons/"}}</script>'
        '<script type="module" src="js/main.js"></script>',
        {
            "js/main.js": 'import a from"./a.js"; export * from "../common/b.mjs"; import("./late.js");'
            'fetch("d.json");'
            'new Worker(new URL("work.js", import.meta.url)); import "addons/x/orbit.js"',
            **dict.fromkeys(["js/a.js", "common/b.mjs", "js/late.js", "d.json", "js/work.js", "vendor/lib.js"], ""),
            "vendor/addons/x/orbit.js": "",
        },
    ),
    "templates": (
        script("img.src = `img/${n}.png`; fetch(`data/${pick({a: `}`})}.json?t=${Date.now()}`); load(`run-${id}.csv`)"),
        dict.fromkeys(["img/7.png", "img/cat.png", "data/north.json", "run-a7.csv"], ""),
    ),
    "sums": (
        script('img.src = "img/" + names[i].toLowerCase() + ".png"; fetch("level" + (n + 1) + ".json")'),
        dict.fromkeys(["img/cat.png", "level12.json"], ""),
    ),
    "an open name": (
        "<select><option>North<option value=s>South</select>"
        + script("for (const name of ['sales', pick.value, year]) fetch(`${name}.json`), fetch(name + '.csv')"),
        dict.fromkeys(["sales.json", "north.csv", "s.json", "2024.csv"], ""),
    ),
    "variables": (
        script(
            'const DIR = "rows/", get = (p) => fetch(p); ["a.csv"].map(get); get(DIR + "b.csv"); get(DIR + list[0]);'
            'const list = ["c.csv"], base = "pics"; img.src = `${base}/${n}.jpg`'
        ),
        dict.fromkeys(["a.csv", "rows/b.csv", "rows/c.csv", "pics/x.jpg"], ""),
    ),
    "a manifest": (
        script('for (const {file} of await (await fetch("list.json")).json()) fetch(file)'),
        {"list.json": '[{"file": "runs\\/\\u00fc.csv", "image": "shots/a.png"}]', "runs/ü.csv": "", "shots/a.png": ""},
    ),
    "markup in a script": (
        script(
            "/['\"`]/.test(a / b); // it's\n box.innerHTML = `<img src=\"art/${x}.svg\"><i style='mask:url(m.png)'>`"
        ),
        dict.fromkeys(["art/sun.svg", "m.png"], ""),
    ),
    "settings of its own": (
        '<script src="js/settings.js"></script>' + script('const CONFIG_URL = "ui/config.json"; fetch("demo.py")'),
        dict.fromkeys(["js/settings.js", "ui/config.json", "demo.py"], ""),
    ),
    "old line ends": (script("// Data\rfetch('a.json')"), {"a.json": ""}),
    "a base": ('<base href="site/"><script src="app.js"></script>', {"site/app.js": ""}),
    "a report on the project": (
        '<p>I changed <code>dump.csv</code> and "server.js".<!-- <script src=src/db.js></script> --><![odd[ ]]>'
        + script('// fetch("package.json")\n/* import "./src/db.js" */ show(["dump.csv", "server.js"]); img.src = x'),
        {},
    ),
    "scripts in a list": (script('fetch(any); show(["server.js", `src/${name}.js`])'), {}),
    "scripts by variable": (script('for (const each of ["a.js"]) import(each)'), {"a.js": ""}),
    "pictures beside others": (
        script('for (const city of ["New York"]) img.src = `${slug(city)}.png`'),
        {"new-york.png": ""},
    ),
    "any type in a folder, and words that only look like keys": (
        '<a href="report.xlsx">All</a>' + script("fetch(`data/${name}.json`); fetch(`logs/${name}.log`)"),
        dict.fromkeys(["report.xlsx", "data/key-metrics.json", "data/token-usage.json", "logs/a.log"], ""),
    ),
    "a request": (script('const get = (how, url) => request.open(how, url); get("GET", "d.json")'), {"d.json": ""}),
    "settings in a list": (script('fetch(any); show(["config.json", "settings.js", "main.py"])'), {}),
    "keys by name": ('<a href="config/id_rsa"></a>' + script('fetch("credentials.json"); fetch("config/id_rsa")'), {}),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


@pytest.fixture
def project(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("project"), dict.fromkeys(PROJECT, "hunter2"))
    return folder


async def served(office, base, names):
    return [name for name in names if (await office.http.get(f"{base}/{name}")).status == 200]


@pytest.mark.parametrize("stage", STAGES)
async def test_a_stage_gets_its_own_files_and_no_others(office, project, stage):
    page, own = STAGES[stage]
    write(project, {"index.html": page} | own)
    base = await mounted(office, project / "index.html")
    assert await served(office, base, [*own, *PROJECT]) == [*own]


async def test_what_is_served_follows_saves_and_posts(office, project):
    write(project, {"index.html": script('fetch("a.json"); onmessage = ({data}) => fetch(data.file)'), "b.csv": ""})
    base, names = await mounted(office, project / "index.html"), ["a.json", "b.csv"]
    assert await served(office, base, names) == []

    write(project, {"a.json": "{}"})
    async with office.socket() as socket:
        await socket.receive_json()
        await office.tool("postMessageToHtml", payload={"file": "b.csv"})
    assert await served(office, base, names) == names

    write(project, {"index.html": "<p>Done."})
    assert await served(office, base, names) == []


async def test_a_key_under_another_name_is_not_served(office, project):
    write(project, {"index.html": script('fetch("a.txt"); fetch("b.json"); fetch("c.txt")'), "a.txt": PRIVATE_KEY})
    write(project, {"b.json": f'{{"k": "{PRIVATE_KEY.encode("unicode_escape").decode()}"}}'})
    (project / "c.txt").symlink_to("config/id_rsa")
    assert await served(office, await mounted(office, project / "index.html"), ["a.txt", "b.json", "c.txt"]) == []


async def test_a_refusal_says_why_to_all_and_does_not_show_what_exists(office, project):
    write(project, {"index.html": script('fetch("credentials.json")')})
    base = await mounted(office, project / "index.html")

    names = ("dump.csv", "dump.csv", "none.csv", "credentials.json")
    there, _, missing, keys = [await (await office.http.get(f"{base}/{name}")).text() for name in names]

    assert "does not plainly load it" in there and there.replace("dump", "none") == missing
    assert "keys or credentials" in keys
    told = [f"404 {event['message']}\n" for event in await office.events() if event["type"] == "html.error"]
    assert told == [there, missing, keys]
    assert (await office.page())["stage"]["refused"] in keys
    await served(office, base, [f"{number}.txt" for number in range(50)])
    assert len(await office.events()) == 17


async def test_an_address_from_the_root_is_reported(office, project):
    write(project, {"index.html": '<script type="module" src="/src/main.js"></script>'})
    await served(office, await mounted(office, project / "index.html"), ["index.html"])
    assert (
        "'/src/main.js' is not served: a stage's addresses must be relative" in (await office.events())[-1]["message"]
    )


@given(
    st.lists(st.sampled_from([*"\"'`/\\${}()[]<>+.=;\n a", "fetch(", "<script>", "<![", "url(", "\\u12", "&#", "${"]))
)
def test_no_text_breaks_the_search_for_names(parts):
    for suffix in ".html", ".css", ".js", ".json":
        assert "" not in references_in("".join(parts), suffix).spelled
