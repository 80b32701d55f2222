import datetime
import zipfile

import openpyxl
import pytest

from poisson_bandits import InputError, Problem, Project, load

CLEAN = Problem(
    [
        Project.safe("Café", reward=1200),
        Project("Zürich", prior=0.35, reward=4500, good_rate=0.5, bad_rate=0.5),
    ],
    discount_rate=0.1,
    time_unit="year",
)
HEADER = ["name", "prior", "reward", "verdict time"]
PLAIN = "name,prior,reward,verdict time\nCafé,1,1200,\nZürich,0.35,4500,2\n"


def read(path, **keywords):
    return load(path, discount_rate=0.1, time_unit="year", **keywords)


@pytest.fixture
def text(tmp_path):
    def write(content, encoding="utf-8", name="options.csv"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(formats=(), **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for address, shown in formats:
                sheet[address].number_format = shown
        book.save(tmp_path / "options.xlsx")
        return tmp_path / "options.xlsx"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", "\t"),
        "Name;Prior;Reward;Verdict Time\r\nCafé;1;1.200;n/a\r\nZürich;0,35;4.500,00;2\r\n",
        'name,prior,reward,verdict time\nCafé,100%,"1,200",\nZürich,35%,"4,500",24 months\n',
        "name;prior;reward;verdict time\nCafé;100%;$1,200\nZürich;35%;$4,500;2\n",
        "Our options,,,,\n\nnotes, name ,prior,reward,verdict time\n,,,,\n"
        "old,Café,1,1200,\n\n?, Zürich ,.35,4500,2\nsee memo,,,,\n,# all guesses,,,\n",
    ],
)
def test_text_as_people_save_it(text, content, encoding):
    assert read(text(content, encoding)) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "No header"),
        ("name,prior,reward\n", "no projects"),
        ("name,reward\nA,1\n", "No column is headed prior"),
        ("name;prior;reward\nA;100%;1.200\n", "Row 2 .* column reward: '1.200' could mean"),
        ("name,prior,reward,notes\nA,1,5,\nB,1,$1,200,\n", r"Row 3 \('B'\) has 5 cells"),
        ("entanglement,50%\n" + PLAIN, "Row 1: a table holds no settings"),
        ("name,prior,reward\n" + "A,1,2\n" * 201, "201 projects, and the limit is 200"),
        ("x" * 10_000_001, "limit is 10 MB"),
    ],
    ids=range(8),
)
def test_bad_text(text, content, message):
    with pytest.raises(InputError, match=f"options.csv: .*{message}"):
        read(text(content))


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.xlsx", "cannot be read as a workbook"), ("a.toml", "line 1"), ("a.pdf", "Save a table")],
)
def test_the_wrong_kind_of_file(text, name, message):
    with pytest.raises(InputError, match=message):
        read(text(PLAIN, name=name))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read(tmp_path / "gone.csv")


def test_a_cell_means_what_its_format_shows(workbook):
    rows = [
        ["name", "prior (%)", "reward", "verdict time"],
        ["Café", 1, 1200, None, "a remark"],
        ["Zürich", 0.35, 4500, 24],
    ]
    formats = [("B2", "0%"), ("B3", "0.0%"), ("C3", '"$"#,##0'), ("D3", '0 "months"')]
    assert read(workbook(formats, About=[["Read me"]], Options=rows)) == CLEAN


def test_numeric_names(workbook):
    assert read(workbook(A=[HEADER, [2024, 1, 5], [1.5, 1, 6]])).names == ("2024", "1.5")


@pytest.mark.parametrize(
    ("value", "message"),
    [("=1+1", "no saved value"), ("#N/A", "error '#N/A'"), (datetime.date(2024, 1, 2), "date")],
)
def test_an_unreadable_cell_is_not_blank(workbook, value, message):
    path = workbook(A=[[], [*HEADER, "bad reward"], ["A", 0.5, 9, 1, value]])
    with pytest.raises(InputError, match=f"Row 3 .* column bad_reward: .*{message}"):
        read(path)


def test_a_formula_gives_its_saved_value(workbook, tmp_path):
    source = workbook(A=[HEADER, ["A", 1, "=1+1"]])
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v />", b"<v></v>")
            new.writestr(name, content.replace(b"<v></v>", b"<v>2</v>"))
    assert read(tmp_path / "saved.xlsx").projects[0].reward == 2


def test_several_sheets_of_projects_need_a_choice(workbook):
    path = workbook(Old=[HEADER, ["A", 1, 5]], New=[HEADER, ["B", 1, 5]])
    with pytest.raises(InputError, match=r"'Old' and 'New'.*--sheet"):
        read(path)
    assert read(path, sheet="New").names == ("B",)


def test_a_workbook_can_hold_its_own_log(workbook):
    log = [["project", "duration", "verdict"], ["A", 1, "good"]]
    path = workbook(Options=[HEADER, ["A", 0.5, 5, 1]], Log=log)
    assert read(path, log=path).projects[0].prior == 1


def test_a_workbook_that_unpacks_too_far(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", bytes(100_000_001))
    with pytest.raises(InputError, match="limit is 100 MB"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["Café", "Crème", "Malmö", "Città"])
def test_one_accent_in_a_short_windows_file(text, name):
    content = f"name;prior;reward (per year, if good)\r\n{name};1;1200,5 €\r\n"
    assert read(text(content, "cp1252")).projects == (Project.safe(name, reward=1200.5),)


@pytest.mark.parametrize("name", ["Été", "Île", "Élève", "Ärger", "Ação", "Ñu", "Ærø", "Größe"])
def test_a_western_file_is_read_as_western(text, name):
    content = f"name;prior;reward;verdict time\nCafé;100%;100;\n{name};35%;300;2 years\n"
    assert read(text(content, "cp1252")).names == ("Café", name)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ("Stara linia", "Nowa linia w Łodzi", "Podwykonawca zewnętrzny")),
        ("cp1251", ("Старая линия", "Новая линия", "Подрядчик")),
        ("cp1253", ("Παλιά γραμμή", "Νέα γραμμή", "Εργολάβος")),
        ("cp1254", ("Eski hat", "Yeni üretim hatt\u0131", "Taşeron")),
        ("cp950", ("舊生產線", "新生產線", "外包")),
        ("cp932", ("旧ライン", "新ライン", "外注")),
        ("gbk", ("旧生产线", "新生产线", "外包")),
        ("cp949", ("기존 라인", "신규 라인", "외주")),
    ],
)
def test_other_windows_code_pages(text, encoding, names):
    content = "name;prior;reward\r\n" + "".join(f"{name};1;1200\r\n" for name in names)
    assert read(text(content, encoding)).names == names


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|"])
@pytest.mark.parametrize("name", ["'Fast'", "Pat's", '5" pipe', "~a\\", "a: b"])
def test_punctuation_is_only_text(text, separator, name):
    rows = [
        ["name", "prior", "reward", "notes"],
        [name, "1", '"1,200.5"', "\"Pat's guess, not Lee's; see | below\""],
        ["B", "1", "3", ""],
    ]
    found = read(text("\n".join(map(separator.join, rows))))
    assert found.projects == (Project.safe(name, reward=1200.5), Project.safe("B", reward=3))


def test_accents_in_toml_match_those_in_a_log(text):
    entry = '[[projects]]\nname = "Cafe\u0301"\nprior = 0.5\nreward = 1\nverdict_time = 1'
    log = text("project,duration,verdict\nCafé,,Good.")
    assert read(text(entry, name="a.toml"), log=log).project("Café").prior == 1


def test_a_verdict_is_never_taken_for_a_second_row_of_the_header(text):
    with pytest.raises(InputError, match="Row 2"):
        read(text(PLAIN), log=text("project,duration,verdict\n,,good", name="log.csv"))
