import re
import subprocess

from harness import ROOT


def test_the_exchanges_on_the_protocol_page_are_what_the_daemon_says(serve):
    blocks = re.findall(r"```exchange\n(.*?)```", (ROOT / "docs" / "protocol.md").read_text(), re.DOTALL)
    rows = [re.split(r" {2,}", row) for row in "".join(blocks).splitlines()]
    assert len(rows) > 10
    assert serve("--key", "id").ask("\n".join(sent for sent, _ in rows)).splitlines() == [
        reply for _, reply in rows
    ]


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
                ]


def test_the_readmes_netcat_exchange_is_what_the_daemon_says(serve):
    command, output = re.search(
        r"```console\n\$ (.*?)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
    ).groups()
    port = serve("--listen", "127.0.0.1:0").addresses()[1].split(":")[1]
    assert subprocess.getoutput(command.replace("7460", port)) == output.strip()
