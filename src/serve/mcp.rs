//! MCP, on stdio and on Streamable HTTP.

use super::guard::Caller;
use super::{Client, Form, Reply, Request, Via};
use crate::assistant::{ASK_DESCRIPTION, By, QUESTION};
use crate::gate::ASK;
use crate::tools::{Argument, TOOLS};
use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value as Json;
use std::os::fd::AsFd;
use std::sync::Arc;
use tokio::net::unix::pipe;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Catalogue {
    /// Every tool
    #[default]
    Full,
    /// Only `ask`
    Ask,
}

#[derive(Clone)]
pub struct Server {
    client: Arc<Client>,
    /// Fixed at the start: a list that changes breaks clients' prompt caches.
    tools: Arc<[Tool]>,
    conversation: String,
}

fn describe(name: &'static str, description: &'static str, arguments: &[Argument]) -> Tool {
    Tool::new(name, description, Argument::schema(arguments)).with_annotations(ToolAnnotations::new().read_only(true))
}

impl Server {
    pub fn new(client: Client, catalogue: Catalogue, allowed: &[String]) -> Self {
        let shaped = TOOLS
            .iter()
            .filter(|_| catalogue == Catalogue::Full)
            .map(|tool| describe(tool.name, tool.description, tool.arguments));
        let ask = describe(ASK, ASK_DESCRIPTION, &[QUESTION]);
        let tools = shaped.chain([ask]).filter(|tool| allowed.iter().any(|name| *name == tool.name)).collect();
        Self { client: Arc::new(client), tools, conversation: uuid::Uuid::new_v4().to_string() }
    }

    pub async fn on_stdio(self) -> Result<()> {
        let input = pipe::Receiver::from_owned_fd(std::io::stdin().as_fd().try_clone_to_owned()?);
        let output = || pipe::Sender::from_owned_fd(std::io::stdout().as_fd().try_clone_to_owned()?);
        // Pipes can be polled, which saves two hops to another thread on every call.
        let is_piped = rustix::fs::fstat(std::io::stdout())
            .is_ok_and(|file| rustix::fs::FileType::from_raw_mode(file.st_mode).is_fifo());
        let running = match input {
            Ok(input) if is_piped => self.serve((input, output()?)).await?,
            Ok(input) => self.serve((input, tokio::io::stdout())).await?,
            Err(_) => self.serve(rmcp::transport::stdio()).await?,
        };
        running.waiting().await?;
        Ok(())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("leadsman", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.to_vec()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let is_known = call.name == ASK || TOOLS.iter().any(|tool| tool.name == call.name);
        if !is_known {
            return Err(ErrorData::invalid_params(format!("there is no tool {:?}", call.name), None));
        }
        let arguments = call.arguments.unwrap_or_default();
        let request = match (&*call.name, arguments.get(QUESTION.name)) {
            (ASK, Some(Json::String(question))) => Some(Request::Ask {
                question: question.clone(),
                conversation: Some(self.conversation.clone()),
                by: By::Auto,
            }),
            (ASK, _) => None,
            (tool, _) => Some(Request::Call { tool: tool.to_owned(), arguments, form: Form::Compact }),
        };
        let caller =
            context.extensions.get::<axum::http::request::Parts>().and_then(|parts| parts.extensions.get::<Caller>());
        let reply = match (request, &*self.client, caller) {
            (None, ..) => Reply::failure("question is required, as text"),
            (Some(request), Client::Local(desk), Some(caller)) => desk.handle(&caller.by("mcp"), request).await,
            (Some(request), client, _) => client.request(Via::Mcp, request).await,
        };
        let content = vec![ContentBlock::text(reply.text)];
        Ok(if reply.failed { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}
