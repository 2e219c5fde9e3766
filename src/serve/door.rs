//! Bounds the connections of a listener, so that no client can shut out another.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::AbortHandle;

pub const MOST_CONNECTIONS: usize = 256;

#[derive(Default)]
pub struct Door {
    /// The oldest first.
    inside: VecDeque<(Option<IpAddr>, AbortHandle)>,
}

impl Door {
    /// Where it is full, the client with the most connections loses its oldest.
    pub fn admit(&mut self, client: Option<IpAddr>, connection: impl Future<Output = ()> + Send + 'static) {
        self.inside.retain(|(_, task)| !task.is_finished());
        if self.inside.len() >= MOST_CONNECTIONS {
            let held = |index: &usize| self.inside.iter().filter(|other| other.0 == self.inside[*index].0).count();
            let greediest = (0..self.inside.len()).rev().max_by_key(held);
            if let Some((_, task)) = greediest.and_then(|index| self.inside.remove(index)) {
                task.abort();
            }
        }
        self.inside.push_back((client, tokio::spawn(connection).abort_handle()));
    }

    /// Out of file descriptors, accepting fails at once and for a while.
    pub async fn pause(error: std::io::Error) {
        tracing::warn!("can't accept a connection: {error}");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }

    pub async fn keep<F: Future<Output = ()> + Send + 'static>(
        listener: TcpListener,
        talk: impl Fn(TcpStream, IpAddr) -> F,
    ) {
        let mut door = Self::default();
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    _ = stream.set_nodelay(true);
                    let client = peer.ip().to_canonical();
                    door.admit(Some(client), talk(stream, client));
                }
                Err(error) => Self::pause(error).await,
            }
        }
    }
}
