//! What a question comes to, before any tool is called.

use crate::tools::Query;
use crate::tools::words::Subject;

pub const IN_AN_EMERGENCY: &str = "In an emergency, call mayday on channel 16.";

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

    /// Whether it is for a higher rung to try. An emergency is not, nor an order, which no model can carry out.
    pub fn passes_on(&self) -> bool {
        let is_final = |subject| self.remark == Subject::known(subject).reply;
        let may_be_urgent = self.remark.as_ref().is_some_and(|remark| remark.ends_with(IN_AN_EMERGENCY));
        !may_be_urgent && self.asked.is_empty() && self.torn.is_none() && !["order", "help"].into_iter().any(is_final)
    }

    pub fn declining(subject: &str) -> Self {
        Self { remark: Subject::known(subject).reply.clone(), ..Self::default() }
    }
}
