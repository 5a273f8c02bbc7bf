import pytest

MSE, MATRIX = "regression/mean_squared_error", "classification/confusion_matrix"
PETS = "cat,cat\ndog,cat\ncat,dog\ndog,dog\n"


@pytest.mark.parametrize(
    "body",
    [
        "y_true|y_pred\n1000.5|1000\n-2|-2.5",
        "y_true\ty_pred\r1000,5\t1000\r-2\t-2,5\r",
        'y_true,y_pred\n"1000,5",1000\n-2,"-2,5"',
        'y_true,y_pred\n"1,000.5","1,000"\n\u22122,-2.5',
        "y_true;y_pred\n1.000,5;1.000\n-2;-2,5",
        "y_true;y_pred\n1\u202f000,5;1 000\n-2;-2,5",
        "y_true;y_pred\n1000.5;1000\n-2;-2.5",
        "y_true , y_pred\n 1000.5 , 1000\n  \n-2, -2.5\n",
        "y_true,y_pred\n1000.5,1000,\n-2,-2.5,\n",
        "y_true,y_pred,\n1000.5,1000\n-2,-2.5\n",
        '# 5" disks\nTarget,y_true\n\ny_true,y_pred\n1000.5,1000\n"",""\n-2,-2.5\n,,,\n',
        'y_true,"a\nnote",y_pred\n1000.5,"x,\n\n""y""",1000\n-2,5" disk,-2.5\n',
    ],
)
def test_a_saved_file_reads_as_a_clean_one(result, body):
    answer = result(MSE, body)
    assert (answer["value"], answer["n_samples"]) == (0.25, 2)


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        ('y_true, y_pred\ncat, "dog"\ndog, cat\n', ["cat", "dog"]),
        ("y_true;y_pred\n1,5;1,5\nbig;1,5\nbig;1,5\n", ["1,5", "big"]),
        ("y_true;y_pred\n1,0;1\n0,0;1\n", [0, 1]),
        ("y_true,y_pred\ngood,average\npoor,good\naverage,poor\n", ["average", "good", "poor"]),
        ("y_true,y_pred\npart,total\ntotal,part\ntotal,total\n", ["part", "total"]),
        ("y_true,y_pred\n1,3+\n3+,1\n1,3+\n3+,1\n", ["1", "3+"]),
    ],
)
def test_labels(result, body, labels):
    assert result(MATRIX, body)["labels"] == labels


@pytest.mark.parametrize("body", ["y_true;y_pred\n1,500;1", "y_true;y_pred\n1.500;1"])
def test_a_mark_that_may_be_either_is_asked_for(result, refusal, body):
    assert "Line 2, column 'y_true'" in refusal(MSE, body)
    values = {result(f"{MSE}?decimal={mark}", body)["value"] for mark in ("point", "comma")}
    assert values == {0.25, 1499**2}


@pytest.mark.parametrize(
    ("rows", "status", "cause"),
    [
        ("1,2,a\n0,5,0,6,b", 400, "Line 3 has 5 cells"),
        ("1,2,a\n\nSource: me", 400, "Line 4 has 1 cell,"),
        ('1,2,"a\n3,4,b\n', 400, "Line 2 has a quote"),
        ('1,2,"a\n3,4,b\n5,6,"c"\n', 400, "Line 2 has a quote"),
        ('1,2,"a\nb"\n,,\n\n3,12%,c', 422, "Line 6, column 'y_pred': '12%'"),
        ("1,2,a\n,,b", 422, "Line 3, column 'y_true': The value is missing"),
        ('0.5,2,a\n"0,5",2,a', 422, "Line 3, column 'y_true': '0,5'"),
        ("1,2,a\n" * 6 + "6,12,", 422, "Line 8, column 'y_true': The last row is the sum"),
        ("4,6,Total\n1,2,a\n3,4,b", 422, "Line 2, column 'note'"),
    ],
)
def test_damage_is_located(refusal, rows, status, cause):
    assert cause in refusal(MSE, f"y_true,y_pred,note\n{rows}", status=status)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (f"y_true,y_pred\n{PETS}Total,4\n", 6),
        (f"y_true,y_pred\n(label),(label)\n{PETS}", 2),
        (f"y_true,y_pred\n{PETS}y_true,y_pred\n{PETS}", 6),
        (f"y_true,y_pred\n{PETS}cat,#N/A\n{PETS}", 6),
        ("y_true,y_pred,mass\nspecies,guess,kg\ncat,cat,4\ndog,cat,9\ncat,dog,3\n", 2),
        ("y_true,y_pred\n0,1\n1,1\nabout 1,0\n0,0\n", 4),
    ],
)
def test_a_stray_row_is_no_class(refusal, body, line):
    assert f"Line {line}, column" in refusal(MATRIX, body)


def test_an_average_is_a_total_only_where_it_heads_the_last_row(result, refusal):
    assert "Line 4, column 'id'" in refusal(MSE, "id,y_true,y_pred\na,1,2\nb,3,4\nAverage,2,3")
    assert result(MSE, "y_true,y_pred,tier\n1,2,low\n3,4,high\n2,3,average")["value"] == 1


def test_labels_vouches_for_an_odd_class(result):
    body = "y_true,y_pred\n1,1\n2,1\n1,2\n3+,2\n"
    assert result(f"{MATRIX}?labels=1,2,3%2B", body)["labels"] == ["1", "2", "3+"]


def test_a_fault_far_down_a_large_file(refusal):
    rows = ["0.123456789,0.987654321"] * 100_000
    rows[90_000] = "0.5,oops"
    assert "Line 90,002, column 'y_pred'" in refusal(MSE, "\n".join(["y_true,y_pred", *rows]))


def test_a_row_longer_than_the_parser_s_block(result):
    row = f'1,3,"{"x" * 2_500_000}\nx"\n'
    assert result(MSE, f"y_true,y_pred,document\n{row}{row}")["value"] == 4


@pytest.mark.parametrize(
    "end",
    [
        "Total,,4,6\nMax,,3,4",
        "Total,,4,6\nSource,,,",
        "Total 2026,,4,6",
        "All,kg,4,6",
        "Median,,2,3",
    ],
)
def test_totals_near_the_end(refusal, end):
    body = f"id,unit,y_true,y_pred\na,kg,1,2\nb,kg,3,4\n{end}"
    assert "Line 4, column 'id'" in refusal(f"{MSE}?missing=drop", body)


def test_a_key_keeps_its_comma(result):
    (group,) = result("regression/evaluate?group_by=g", 'y_true,y_pred,g\n1,2,"1,2"')["groups"]
    assert group["key"] == {"g": "1,2"}


def test_a_row_of_data_is_no_header(refusal):
    assert "no column" in refusal(f"{MSE}?y_true=0&y_pred=1", "1,2\n0,1\n3,4\n5,9")


def test_labels_that_only_average_one_letter_are_read_whole(client):
    body = "y_true,y_pred\nab,a\n,b\nb,b\n"
    found = client.post("/v1/classification/confusion_matrix?missing=drop", content=body).json()
    assert (found["labels"], found["n_dropped"]) == (["a", "ab", "b"], 1)


@pytest.mark.parametrize(
    ("odd", "labels"),
    [
        ("-7", [-7, 1, 20]),
        ("20.0", [1, 20]),
        ("007", ["007", "1", "20"]),
        ("1_0", ["1", "1_0", "20"]),
        ("\u0663", ["1", "20", "\u0663"]),
        ('"3,4,5"', ["1", "20", "3,4,5"]),
    ],
)
def test_only_plain_digits_make_labels_whole_numbers(result, odd, labels):
    assert result(MATRIX, f"y_true,y_pred\n1,20\n{odd},1\n20,{odd}\n1,1\n")["labels"] == labels
