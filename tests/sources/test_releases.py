import pytest

from kbsparql.errors import InputError
from kbsparql.sources.releases import find_release


def urls(release):
    return {data_set.content: data_set.urls for data_set in release.data_sets}


def test_the_default_is_the_last_release_split_by_data_set():
    found = urls(find_release(None, None))
    databus = "https://databus.dbpedia.org/dbpedia"
    assert found["links"][0] == f"{databus}/generic/wikilinks/2022.12.01/wikilinks_lang=en.ttl.bz2"
    assert found["types"][0] == (
        f"{databus}/mappings/instance-types/2022.12.01/"
        "instance-types_inference=specific_lang=en.ttl.bz2"
    )


def test_old_releases_come_from_the_archive():
    release = find_release("2016-10", None)
    folder = "https://downloads.dbpedia.org/2016-10/core-i18n/en"
    assert urls(release)["links"] == (f"{folder}/page_links_en.ttl.bz2",)
    assert release.checksums_url(urls(release)["links"][0]) == f"{folder}/_checksums.md5"


@pytest.mark.parametrize("name", ["2022.12.01", "2022-12-01", "2022-12", " 2022.12 "])
def test_a_release_may_be_spelled_in_several_ways(name):
    assert find_release(name, None) == find_release(None, None)


@pytest.mark.parametrize("name", ["2016-10", "2021.06.01"])
def test_a_mirror_takes_the_place_of_the_host_everywhere(name):
    for each in urls(find_release(name, "http://127.0.0.1:1/repo/")).values():
        assert all(
            url.startswith("http://127.0.0.1:1/repo/") and "//" not in url[7:] for url in each
        )


@pytest.mark.parametrize("name", ["latest", "3.9", "2014-01", "../2016-10"])
def test_an_unknown_release_is_refused_with_the_choices(name):
    with pytest.raises(InputError, match=r"2022\.12\.01, or one of 2015-10"):
        find_release(name, None)


@pytest.mark.parametrize("name", ["labels_en.ttl.bz2", "*labels_en.ttl.bz2", "./labels_en.ttl.bz2"])
def test_an_md5_list_is_read_by_the_whole_name(name):
    published = f"{'0' * 32}  category_labels_en.ttl.bz2\r\n{'A' * 32}  {name}\r\n"
    found = find_release("2016-10", None).checksum("http://h/labels_en.ttl.bz2", published)
    assert found == ("md5", "a" * 32)


@pytest.mark.parametrize("page", ["", "<html>", "[]", '{"@graph": [1]}', '{"@graph": []}'])
def test_a_page_that_lists_no_checksum_gives_none(page):
    assert find_release(None, None).checksum("http://h/a.bz2", page) is None
