//! The methods of the History group that need no other host.

mod commit;
mod diff;
mod list_commits;
mod revert_project;

pub(crate) use diff::Compare;
use wadi_catalog::Catalog;

use crate::Files;

pub(crate) fn add_methods(catalog: &mut Catalog, files: &Files) {
    catalog.add(commit::Commit(files.clone()));
    catalog.add(diff::Diff(files.clone()));
    catalog.add(list_commits::ListCommits(files.clone()));
    catalog.add(revert_project::RevertProject(files.clone()));
}
