//! One open connection, as its requests see it: whose it is, and whether the client is still there.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, TcpStream};
use std::os::fd::AsFd;
use std::sync::Mutex;

use super::traffic::Slot;

pub struct Connection {
    pub peer: IpAddr,
    slot: Mutex<Slot>,
    /// A second handle on the socket, since hyper does not read while a request is being answered.
    socket: TcpStream,
}

impl Connection {
    /// `socket` must be non-blocking, as all of tokio's are.
    pub fn new(socket: &impl AsFd, peer: IpAddr, slot: Slot) -> io::Result<Self> {
        let socket = socket.as_fd().try_clone_to_owned()?.into();
        Ok(Self { peer, slot: Mutex::new(slot), socket })
    }

    /// Counts the connection as this user's. Gives false if the user already has `share` others.
    pub fn assign_to(&self, user: &str, share: usize) -> bool {
        self.slot.lock().expect("no panic while counting").assign_to(user, share)
    }

    /// A client that has closed only its sending side looks the same, so it is still answered.
    pub fn has_hung_up(&self) -> bool {
        match self.socket.peek(&mut [0]) {
            Ok(unread_bytes) => unread_bytes == 0,
            Err(error) => error.kind() != ErrorKind::WouldBlock,
        }
    }
}
