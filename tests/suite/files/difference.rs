//! Compares two texts line by line.

/// Every line of both, after `- ` if only `old` has it, `+ ` if only `new` does, and else two spaces.
pub fn marked(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    // How many lines `old[i..]` and `new[j..]` can have in common.
    let mut common = vec![vec![0; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            common[i][j] = match old[i] == new[j] {
                true => common[i + 1][j + 1] + 1,
                false => common[i + 1][j].max(common[i][j + 1]),
            };
        }
    }
    let (mut i, mut j, mut text) = (0, 0, String::new());
    while i < old.len() || j < new.len() {
        if old.get(i) == new.get(j) {
            text.extend(["  ", old[i], "\n"]);
            (i, j) = (i + 1, j + 1);
        } else if i < old.len() && common[i][j] == common[i + 1][j] {
            text.extend(["- ", old[i], "\n"]);
            i += 1;
        } else {
            text.extend(["+ ", new[j], "\n"]);
            j += 1;
        }
    }
    text
}

#[test]
fn both_texts_are_kept_whole() {
    assert_eq!(marked("a\nb\nc\ne", "b\nd\ne\nf"), "- a\n  b\n- c\n+ d\n  e\n+ f\n");
}
