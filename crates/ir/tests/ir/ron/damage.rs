//! Seeded damage to valid files: the reader refuses it with a position, or else it is still RON.

use fastrand::Rng;
use sassafras_ir::ron::{read, write};

use super::{assert_is_ron, sample_texts};

const STRAYS: &[&str] = &[
    "(", ")", "[", "]", ",", ":", "\"", "\\", "/*", "-", ".", "0", "1e", "_", "é", "[]", "()", "r#",
];

/// Cuts the text at the edges of words and strings, then drops, replaces or adds a few pieces.
fn damaged(text: &str, rng: &mut Rng) -> String {
    let is_word = |c: char| c.is_alphanumeric() || "\"_.".contains(c);
    let characters: Vec<char> = text.chars().collect();
    let runs = characters.chunk_by(|&a, &b| (is_word(a) && is_word(b)) || (a, b) == (' ', ' '));
    let mut pieces: Vec<String> = runs.map(String::from_iter).collect();
    let words: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at].starts_with(is_word)).collect();
    for _ in 0..rng.u8(1..3) {
        let (anywhere, stray) = (rng.usize(..pieces.len()), rng.choice(STRAYS).unwrap());
        let [to, from] = [(); 2].map(|()| *rng.choice(&words).unwrap());
        match rng.u8(..4) {
            0 => pieces[anywhere].clear(),
            1 => pieces[anywhere].push_str(stray),
            _ => pieces[to] = pieces[from].clone(),
        }
    }
    pieces.concat()
}

pub fn try_damaged_copies(texts: &[String], count: usize) {
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    for text in texts.iter().cycle().take(count) {
        let text = damaged(text, &mut rng);
        match std::panic::catch_unwind(|| read(&text)).unwrap_or_else(|_| panic!("for\n{text}")) {
            Ok(shader) => {
                assert_is_ron(&text);
                read(&write(&shader)).unwrap_or_else(|problem| panic!("{problem} after\n{text}"));
                accepted += 1;
            }
            Err(problem) => assert!(problem.pos.is_some(), "{problem} for\n{text}"),
        }
    }
    assert!((count / 100..count / 2).contains(&accepted), "{accepted} of {count} were accepted");
}

#[test]
fn damaged_samples_never_panic() {
    try_damaged_copies(&sample_texts(), 6000);
}
