use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::{Project, repository};

/// A block with `file=NAME` is added to that file. In a `console` block, each command is run, and
/// must print the lines under it, where `...` stands for any text.
#[test]
fn the_walkthrough_runs_as_written() {
    let page = std::fs::read_to_string(repository("docs/walkthrough.md")).unwrap();
    let (project, mut commands) = (Project::new(), 0);
    let mut events = pulldown_cmark::TextMergeStream::new(Parser::new(&page));
    while let Some(event) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let Some(Event::Text(text)) = events.next() else { continue };
        if let Some((_, name)) = info.split_once(" file=") {
            let before = std::fs::read_to_string(project.path(name)).map(|before| before + "\n");
            project.write(name, before.unwrap_or_default() + &text);
        } else if &*info == "console" {
            for step in text.split("$ ").skip(1) {
                let (command, output) = step.split_once('\n').unwrap();
                let words: Vec<&str> = command.split(' ').skip(1).collect();
                let mut ran = project.run(&words).exits(output.contains("error[").into());
                for part in output.lines().flat_map(|line| line.split("...")) {
                    ran = ran.says(&part.split_whitespace().collect::<Vec<_>>().join(" "));
                }
                commands += 1;
            }
        }
    }
    assert!(commands >= 5 && project.read("README.md").contains("scores better than"));
}
