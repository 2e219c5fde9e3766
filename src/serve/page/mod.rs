pub fn routes() -> axum::Router<std::sync::Arc<super::Desk>> {
    axum::Router::new()
}
