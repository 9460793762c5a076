"""How `components` finds the edges in a text table."""

import re
import shlex

import pytest
from conftest import run_json
from tables import labels


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def counts(text, *flags):
    report = run_json("components", "-", *flags, stdin=text.encode())
    return report["vertices"], report["edges"], report["components"], len(report["warnings"])


USUAL_TITLES = [
    *("unique_id_l,unique_id_r", "left,right", "u,v", "id_x,id_y", "query,target", "V1,V2"),
    *("_c0,_c1", "user_id,item_id", "employee,manager", ":START_ID,:END_ID", "#source,target"),
]
NAMES = "r1,r2\nr2,r3\nr4,r5\n"
CHAIN = "".join(f"{i},{i + 1}\n" for i in range(40_000))  # beyond the sample, and the first chunk


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,0 0,1\n0,1 0,2\n5,5 5,6\n7,7 7,8\n8,8 7,8\n", (8, 5, 3)),
        ("John Smith,Jane Doe\nJane Doe,Bob Ray\n", (3, 2, 1)),
        ("osmid,u,v,length\n900,1,2,10.5\n900,2,3,11.0\n901,7,8,9.0\n902,3,4,3.0\n", (6, 4, 2)),
        (
            "match_weight,p,unique_id_l,unique_id_r,name_l,name_r\n9.5,0.9,1,2,a,a\n2,1,3,4,a,a",
            (4, 2, 2),
        ),
        ("source_name,target_name,source_id,target_id\na,a,1,2\na,a,3,4\n", (4, 2, 2)),
        ("valid_from,valid_to,src,dst\n1,2,3,4\n1,2,5,6\n", (4, 2, 2)),
        ("userId,movieId,rating,timestamp\n1,31,4,1260\n2,32,3,1261\n", (4, 2, 2)),
        ("id,gene1,gene2\n1,TP53,MDM2\n2,MYC,MAX\n", (4, 2, 2)),
        ('"from" "to"\n"1" 5 6\n"2" 6 7\n', (3, 2, 1)),
        ("source,target\n007,100\n7,200\n0042,300\n42,400\n", (8, 4, 4)),
        (f"src,dst\n-1,{2**64 - 1}\n5,{2**64}\n", (4, 2, 2)),
        (
            "src,dst\n-5012345678901234567,812345678901234567\n812345678901234567,-1\n4,5\n",
            (5, 3, 2),
        ),
        *((f"{titles}\n{NAMES}", (5, 3, 2)) for titles in USUAL_TITLES),
        (NAMES, (5, 3, 2)),
        ("a b\nc d\n", (4, 2, 2)),
        ("head,relation,tail\nA,likes,B\nC,likes,D\n", (4, 2, 2)),
        ("user,item,clicks\n1,100,3\n2,200,1\n", (4, 2, 2)),
        ('"","one","other"\n"3","ann","bob"\n"7","cy","dee"\n', (4, 2, 2)),
        ("source,target\na,b\nSource,Target\nb,c\n", (3, 2, 1)),
        ("3 2\n2 1\n1 0\n", (4, 3, 1)),
        ("TP53,MDM2\nBRCA1,BARD1\nCDK2,CCNE1\n", (6, 3, 3)),
        ("word1,word2\nfrom,here\nsource,code\n", (4, 2, 2)),
        ("1 2 5\n2 3 7\n3 1 2\n", (3, 3, 1)),
        ("rs19,rs38\nrs1,rs2\n", (4, 2, 2)),
        ("0,1\n5,6\n", (4, 2, 2)),
        ("0 1\n10 20\n", (4, 2, 2)),
        ("1,2\n10,20\n", (4, 2, 2)),
        ("0,1\n10,20\n20,0\n", (4, 3, 1)),
        ("source,target\nV1,V2\nV3,V4\n", (4, 2, 2)),
        ("source,target\nint,float\nchar,short\n", (4, 2, 2)),
        ("source,target\nReal Madrid,Real Betis\nLyon,Nice\n", (4, 2, 2)),
        ("actor,movie\nann,Heat (1995)\nbob,Heat (1995)\n", (3, 2, 1)),
        ("".join(f"{i} {i + 1} {i * i}\n" for i in range(20)), (21, 20, 1)),
        ("".join(f"{i} {i // 2} 1\n" for i in range(1, 20)), (20, 19, 1)),
        ("1\tXP_1.1\t98.5\t143\n2\tXP_2.1\t97.5\t716\n", (4, 2, 2)),
        ("q1\ts1\t99.1\t100\t1e-50\t200\nq2\ts1\t98.0\t100\t1e-40\t180\n", (3, 2, 1)),
        ("q1\ts1\t1e-50\nq2\ts1\t1e-40\n", (3, 2, 1)),
        ("s t\nu v\nw x\n", (6, 3, 3)),
        ("A B pp\nC D pp\n", (4, 2, 2)),
        (
            "ann,bob\n" + "".join(f"n{i},n{i + 1}\n" for i in range(9000)) + "n0,ann",
            (9003, 9002, 1),
        ),
        *(
            (f"one\tother\tpident\nga\tgb\t98.5\ngb\tgc\t{score}\ngd\tge\t45.0\n", (5, 3, 2))
            for score in ("", "n/a", "7,5")
        ),
        ("q1\ts1\t98.5\t100\t2\t1e-50\nq2\ts2\t100.0\t90\t0\t0.0\n", (4, 2, 2)),
        ("protein1 protein2 combined_score\n9606.E1 9606.E2 155\n9606.E3 9606.E4 197\n", (4, 2, 2)),
        ("#node1\tnode2\tnode1_string_id\tnode2_string_id\nA\tB\t9.a\t9.b\n", (2, 1, 1)),
        ("\ufeffsrc,dst\na,b\n\ufeffsrc,dst\nb,c\n", (3, 2, 1)),
        ("went\tback\nback\thome\nfrom\tto\nto\tthe\n", (6, 4, 2)),
        ("#one\tother\tscore\nA\tB\t0.9\nC\tD\t0.8\n", (4, 2, 2)),
        ("#nodes 4\n# a comment\n1 2 # one\n#a remark\n3 4\n", (4, 2, 2)),
        ("% asym positive\n% 3 3 3\n1 2\n2 3 1\n3 1 1 1700000000\n", (3, 3, 1)),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_an_edge_list_with_one_sensible_reading_needs_no_option(text, expected):
    assert counts(text) == (*expected, 0)


@pytest.mark.parametrize(
    ("text", "line", "advice", "expected"),
    [
        ("sp|P1|A sp|P2|B\nsp|P3|C sp|P4|D\nsp|P5|E sp|P6|F\n", 1, "--separator space", (6, 3, 3)),
        ("0,0,0 0,0,1\n5,5,5 5,5,6\n", 1, "--separator space", (4, 2, 2)),
        ("A\tpp\tB\nC\tpp\tD\nE\tpp\tF\n", 1, "--columns 1,3", (6, 3, 3)),
        ("1,a,b\n2,b,c\n3,d,e\n", 1, "--columns 2,3", (5, 3, 2)),
        ("tx,payer,payee\n900,1,2\n901,2,3\n", 2, "--columns payer,payee", (3, 2, 1)),
        ("id,a,b\n0,5,6\n1,6,7\n", 2, "--columns a,b", (3, 2, 1)),
        ("source_dataset_l,id_l,source_dataset_r,id_r\na,1,b,1\n", 2, "--bipartite", (2, 1, 1)),
        ("from to\n1 5 6\n2 6 7\n", 2, "--columns 2,3", (3, 2, 1)),
        ("from,to\nr1,r2\nr3,NA\nr4,NA\nr5,NA\nr6,r7\n", 3, "--drop-na", (7, 2, 5)),
        *(
            (f"from,to\nr1,{mark}\nr2,{mark}\n", 2, "--keep-na", (3, 2, 1))
            for mark in ("NA", "NULL", r"\N", "NaN", "#N/A", "*")
        ),
        ("buyer,seller\n" + NAMES, 1, "--header", (5, 3, 2)),
        ("buyer,seller\nann,bob\nbuyer,seller\nbob,cy\n", 1, "--header", (3, 2, 1)),
        ("g1,g2\nTP53,MDM2\n", 1, "--header", (2, 1, 1)),
        ("SHA1,MD5\nab12,cd34\nef56,0a78\n", 1, "--header", (4, 2, 2)),
        (f"sha1,md5\n{'a1' * 20},{'b2' * 16}\n", 1, "--header", (2, 1, 1)),
        ("hg19,mm10\nrs1,ss2\nrs3,ss4\nrs5,ss6\n", 1, "--header", (6, 3, 3)),
        ("ipv4,ipv6\n10.0.0.1,fe80::1\n", 1, "--header", (2, 1, 1)),
        ("buyer.mail,seller.mail\na@x.com,b@x.com\n", 1, "--header", (2, 1, 1)),
        ("0,1,2\nann,bob,0.5\nbob,cy,1\n", 1, "--header", (3, 2, 1)),
        ("0,1\n10,20\n20,30\n", 1, "--header", (3, 2, 1)),
        ("0\t1\n10\t20\n", 1, "--no-header", (4, 2, 2)),
        ("hg19,hg38\nrs1,rs2\n", 1, "--header", (2, 1, 1)),
        ("source,target\nann,bob\nV1,V2\nbob,cy\n", 3, "--header", (5, 3, 2)),
        ("source,target\nint,float\nann,bob\n", 2, "--header", (4, 2, 2)),
        ("2019,2020\nann,bob\nbob,cy\n", 1, "--header", (3, 2, 1)),
        ("source,target\nann,bob\nsrc,dst\nbob,cy\n", 3, "--header", (5, 3, 2)),
        ("0,5,6\n1,6,7\n2,8,9\n", 1, "--columns 2,3", (5, 3, 2)),
        ("".join(f"{i},{i + 50},{i + 90}\n" for i in range(9)), 1, "--columns 2,3", (18, 9, 9)),
        ("id,name,boss_id\n1,a,1\n2,b,1\n3,c,3\n", 2, "--columns id,boss_id", (3, 3, 2)),
        ("a: b\nb: c\n", 1, "--names", (4, 2, 2)),
        ("ann,bob\ncy,dee\n", 1, "--no-header", (4, 2, 2)),
        ("from\tto\nto\tthe\n", 1, "--no-header", (3, 2, 1)),
        (NAMES + "from,to\nr6,r7\n", 4, "--no-header", (9, 5, 4)),
        ("5 5 2\n1 2 1.5\n2 3 1.5\n", 1, "--header", (3, 2, 1)),
        ("4 3\n1 2\n2 3\n3 1\n", 1, "--header", (3, 3, 1)),
        ("# our tags\np q\n#r p\n#s t\nt u\n", 3, "--no-comments", (6, 4, 2)),
        ("p q\n#to do\nt u\n", 2, "--comments", (4, 2, 2)),
        ("1 2\n2 3 0.5\n4 5\n", 2, "--columns 1,2", (5, 3, 2)),
        (CHAIN + "007,x\n", 40_001, "--names", (40_003, 40_001, 2)),
        (CHAIN + "+7,9\n", 40_001, "--names", (40_002, 40_001, 1)),
        (CHAIN + "NA,-4\n", 40_001, "--drop-na", (40_002, 40_000, 2)),
        (f"-1,0\n{CHAIN}{2**64 - 1},-2\n", 40_002, "--names", (40_004, 40_002, 2)),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_the_advice_on_an_unclear_edge_list_leads_to_the_right_result(text, line, advice, expected):
    message = labels(text, status=2).stderr
    assert re.search(f":{line}: .*{advice}", message)
    assert counts(text, *shlex.split(advice))[:3] == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 2 3\n2 1\n3 4\n4 3 5\n5 6\n6 5\n", ":1: the row has 3 cells"),
        ("src,dst\n1,2\n3,45,6\n7,8\n", ":3: the row has 3 cells"),
        (CHAIN + "3,45,6\n", ":40001: the row has 3 cells"),
        (CHAIN.replace(",", " 0 ") + "3 4\n", ":40001: the row has 2 cells"),
        ("source,target\n" + CHAIN + "FromId,ToId\n1,2\n", ":40002: this looks like the header"),
        ("(0, 0) (0, 1)\n(0, 0) (1, 0)\n", "save the file with tabs"),
        ("Title    0\n  4  1  1  2\nRUA  3  3  5  0\n(40I2)  (40I2)\n 1 2 4 6\n", "Harwell-Boeing"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_damaged_edge_list_is_refused_without_an_option_to_hide_it(text, words):
    message = labels(text, status=2).stderr
    assert words in message
    assert "pass --" not in message


@pytest.mark.parametrize("row", ["{}: {}", "{} {};", "[{}, {}]", "Row(a={}, b={})", '{},"[{}]"'])
def test_punctuation_that_would_keep_the_ends_apart_is_refused(row):
    text = "".join(row.format(i, i + 1) + "\n" for i in range(5))
    assert re.search(":1: .*punctuation", labels(text, status=2).stderr)


@pytest.mark.parametrize(
    "row", ["_c0,_c1", "string,string", "<chr>,<fct>", "VARCHAR(20),int64", "StringType,LongType"]
)
@pytest.mark.parametrize("edges", [NAMES, "1,2\n"])
def test_a_second_header_is_no_edge(row, edges):
    message = labels(f"source,target\n{row}\n{edges}", status=2).stderr
    assert re.search(":2: .*remove the line", message)


def test_drop_zeros_reads_networkxs_weights():
    text = "1 2 {'weight': 0, 'x': 1}\n2 3 {'x': 0, 'weight': 0.5}\n3 4 {}\n"
    assert counts(text, "--drop-zeros") == (4, 2, 2, 0)


def test_ids_are_written_as_they_were_read():
    ids = [str(number) for number in (-(2**63), -1, 0, 2**63 - 1)]
    text = CHAIN + "".join(f"{vertex},7\n" for vertex in ids[::-1])
    found = [vertex for vertex, _ in labels(text).labels]
    assert found[:3] + found[-1:] == ids
    assert labels("src,dst\n007,+4420\n7,-0\n").stdout == "007\t0\n+4420\t0\n7\t1\n-0\t1\n"


@pytest.mark.parametrize("prefix", ["", "n"])
def test_a_row_that_gives_no_edge_still_gives_vertices(prefix):
    text = "src,dst,weight\n@1,@2,0\n@2,@3,1\n@4,@5,0\nNA,@6,1\n@7,,1\n".replace("@", prefix)
    flags = ["--drop-zeros", "--drop-na", "--verify"]
    expected = [[f"{prefix}{i + 1}", label] for i, label in enumerate("0112345")]
    assert labels(text, *flags).labels == expected
    assert counts(text, *flags, "--strong") == (7, 1, 7, 0)
    assert counts(text, *flags, "--bipartite") == (8, 1, 7, 0)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("#node1\tnode2\tscore\nA\tB\t0.9\nC\tD\t0.8\n", ["--header"]),
        ("#node1\tnode2\tscore\nA\tB\t0.9\nC\tD\t0.8\n", ["--columns", "node1,node2"]),
        ("#one\tother\nA\tB\nC\tD\n", ["--header"]),
        ("# one other\n1 2\n3 4\n", ["--header"]),
        ("# a remark\none other\nann bob\ncy dee\n", ["--header"]),
        ("Title\n1,2\n3,4\n", ["--no-header"]),
        ("From Node  To Node\n1 2\n3 4\n", ["--header"]),
    ],
)
def test_options_find_the_header_that_is_meant(text, flags):
    assert counts(text, *flags) == (4, 2, 2, 0)
