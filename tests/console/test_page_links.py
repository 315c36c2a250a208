def test_a_long_list_links_to_its_other_pages_and_keeps_the_query(acme, monkeypatch):
    monkeypatch.setattr("apps.sources.admin.documents._CHUNKS_A_PAGE", 1)
    document = acme.learn("\n\n".join(f"# Part {n}\n\n" + "Bikes are sold here. " * 20 for n in range(3)))
    path = acme.console_path(f"sources/document/{document.id}/change/?shown=all&page=2")
    page = acme.console_as("admin").get(path).text
    assert "2 to 2 of" in page
    assert all(f'href="?shown=all&amp;page={number}"' in page for number in (1, 3))
