import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgate.corpus.reader import Recording, read_corpus


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def labels(recordings):
    return [(recording.speaker, recording.session, recording.sex) for recording in recordings]


def test_each_folder_is_a_speaker_and_litter_is_ignored(tmp_path):
    litter = (".DS_Store", "ann/._1.wav", "ann/notes.txt", "__MACOSX/ann/1.wav", "docs/old/a.pdf")
    assert read_corpus(tree(tmp_path, "ann/1.wav", "bo/1.M4A", *litter)) == [
        Recording("ann", tmp_path / "ann/1.wav"),
        Recording("bo", tmp_path / "bo/1.M4A"),
    ]


def test_librispeech_is_read_as_it_is(tmp_path):
    tree(tmp_path, "dev/84/121/84-121-0000.flac", "dev/84/121/84-121.trans.txt", "test/61/709/61-709-0001.flac")
    assert labels(read_corpus(tmp_path)) == [("84", "121", None), ("61", "709", None)]


def test_timit_is_read_as_it_is(tmp_path):
    tree(tmp_path, "TEST/DR1/FAKS0/SA1.WAV", "TEST/DR1/FAKS0/SA1.PHN", "TRAIN/DR2/MARC0/SX18.WAV", "DOC/SPKRINFO.TXT")
    assert labels(read_corpus(tmp_path)) == [("FAKS0", None, "F"), ("MARC0", None, "M")]


def test_nested_folders_need_a_speaker_level(tmp_path):
    tree(tmp_path, "ann/monday/1.wav", "bo/friday/1.wav")
    with pytest.raises(ValueError, match=r"(?s)--speaker-level 1 .*ann, bo.*--speaker-level 2 .*friday, monday"):
        read_corpus(tmp_path)
    assert labels(read_corpus(tmp_path, 1)) == [("ann", "monday", None), ("bo", "friday", None)]
    assert labels(read_corpus(tmp_path, 2)) == [("monday", None, None), ("friday", None, None)]


def test_a_subfolder_that_everyone_has_is_not_ambiguous(tmp_path):
    assert [each.speaker for each in read_corpus(tree(tmp_path, "ann/wav/1.wav", "bo/wav/1.wav"))] == ["ann", "bo"]


def test_a_file_outside_the_speakers_folders_is_reported(tmp_path, caplog):
    assert len(read_corpus(tree(tmp_path, "ann/1.wav", "stray.wav"))) == 1
    assert "stray.wav" in caplog.text


def test_links_are_followed_but_not_in_circles(tmp_path):
    tree(tmp_path, "all/ann/1.wav", "some/bo/1.wav")
    (tmp_path / "some/ann").symlink_to(tmp_path / "all/ann")
    (tmp_path / "some/bo/again").symlink_to(tmp_path / "some")
    assert [each.speaker for each in read_corpus(tmp_path / "some")] == ["ann", "bo"]


def test_a_folder_with_an_index_is_read_from_it(tmp_path):
    tree(tmp_path, "ann/1.opus", "noises/cafe.flac")
    (tmp_path / "clips.tsv").write_text("path\tspeaker\tsex\tage\trole\tsession\nann/1.opus\tann\tF\t\tenroll\t7\n")
    assert read_corpus(tmp_path) == [Recording("ann", tmp_path / "ann/1.opus", "7", "F", {"role": "enroll"})]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,file,name\n007,a/1.wav,Zoë\n", "utf-8"),
        ("ID;File;Name\r\n007;a\\1.wav;Zoë\r\n", "utf-8-sig"),
        ('Staff, March;;\n\n;;\n"Speaker ID"; File Name ;name;\n;;\n 007 ; a/1.wav;Zoë;\n\n', "utf-8"),
        ("sep=,\rname,file,id\rZoë,a/1.wav,007", "utf-8"),
        ("id\tfile\tname\r\n007\ta/1.wav\tZoë\r\n", "utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "people.csv").write_bytes(text.encode(encoding))
    assert read_corpus(tmp_path / "people.csv") == [Recording("007", tmp_path / "a/1.wav", columns={"name": "Zoë"})]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(name=st.text('aé,;"|\t\n ').map(lambda text: f"A{text}z"), delimiter=st.sampled_from(",;\t"))
def test_any_cell_survives_any_delimiter(tmp_path_factory, name, delimiter):
    text, table = io.StringIO(), tmp_path_factory.getbasetemp() / "any.csv"
    csv.writer(text, delimiter=delimiter).writerows([("id", "file", "name"), ("ann", "1.wav", name)])
    table.write_bytes(text.getvalue().encode())
    assert read_corpus(table)[0].columns == {"name": name}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"ann,1.wav\n", "no header row"),
        (b"id,file\n", "no rows"),
        (b"id,file\nann,1.wav\n,2.wav\n", "line 3: the id is empty"),
        (b"id,file,name\nann,1.wav,Lee, Ann\n", "line 2 has more cells"),
        (b'id,file,name\nann,1.wav,"Ann\nbo,2.wav,Bo\n', "line 2: .* quote"),
        (b"id,file,file\nann,1.wav,2.wav\n", "two columns"),
        (b"id,file\nZo\xeb,1.wav\n", "CSV UTF-8"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, data, cause):
    (tmp_path / "people.csv").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        read_corpus(tmp_path / "people.csv")


@pytest.mark.parametrize(
    ("files", "level", "cause"),
    [
        ((), None, "Cannot read"),
        (["a.txt"], None, "no audio"),
        (["1.wav"], None, "level 1"),
        (["a/1.wav"], 0, "from 1"),
    ],
)
def test_a_folder_without_speakers_is_refused(tmp_path, files, level, cause):
    with pytest.raises(ValueError, match=cause):
        read_corpus(tree(tmp_path / "corpus", *files), level)
