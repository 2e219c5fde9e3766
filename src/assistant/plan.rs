//! What a question comes to, before any tool is called.

use crate::tools::Query;
use crate::tools::words::Subject;

/// One thing that was asked.
#[derive(Clone)]
pub struct Asked {
    pub subject: &'static Subject,
    pub query: Query,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub asked: Vec<Asked>,
    /// Said after the answers, or in place of them.
    pub remark: Option<String>,
    /// The question, and the subjects that it was torn between.
    pub torn: Option<(String, [&'static Subject; 2])>,
}

impl Plan {
    pub fn asking(subject: &'static Subject, query: Query) -> Self {
        Self { asked: vec![Asked { subject, query }], ..Self::default() }
    }

    pub fn saying(remark: impl Into<String>) -> Self {
        Self { remark: Some(remark.into()), ..Self::default() }
    }

    /// Whether it is for a higher rung to try. An order is not: no model must seem to have carried one out.
    pub fn passes_on(&self) -> bool {
        let is_final = |subject| self.remark == Subject::known(subject).reply;
        self.asked.is_empty() && self.torn.is_none() && !["order", "help"].into_iter().any(is_final)
    }

    pub fn declining(subject: &str) -> Self {
        Self { remark: Subject::known(subject).reply.clone(), ..Self::default() }
    }
}
