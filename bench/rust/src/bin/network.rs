//! Sends a stream over TCP, through an Ethernet device that receives what it transmits.

#![no_std]
#![no_main]

use heapless::{Deque, Vec};
use images::{Checksum, Noise};
use smoltcp::iface::{Config, Interface, SocketSet, SocketStorage};
use smoltcp::phy::{Device, DeviceCapabilities, RxToken, TxToken};
use smoltcp::socket::tcp::{Socket, SocketBuffer};
use smoltcp::time::Instant;
use smoltcp::wire::{EthernetAddress, IpAddress, IpCidr};

const FRAME_BYTES: usize = 590;
const STREAM_BYTES: usize = 100_000;

struct Frame(Vec<u8, FRAME_BYTES>);

#[derive(Default)]
struct Wire(Deque<Frame, 16>);

impl RxToken for Frame {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl TxToken for &mut Wire {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, write: F) -> R {
        let mut bytes = Vec::new();
        bytes.resize(length, 0).unwrap();
        let result = write(&mut bytes);
        assert!(self.0.push_back(Frame(bytes)).is_ok());
        result
    }
}

impl Device for Wire {
    type RxToken<'a> = Frame;
    type TxToken<'a> = &'a mut Wire;

    fn receive(&mut self, _: Instant) -> Option<(Frame, &mut Wire)> {
        Some((self.0.pop_front()?, self))
    }

    fn transmit(&mut self, _: Instant) -> Option<&mut Wire> {
        Some(self).filter(|wire| !wire.0.is_full())
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.max_transmission_unit = FRAME_BYTES;
        capabilities
    }
}

fn socket([received, sent]: &mut [[u8; 2048]; 2]) -> Socket<'_> {
    Socket::new(SocketBuffer::new(&mut received[..]), SocketBuffer::new(&mut sent[..]))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut noise, mut checksum) = (Noise::default(), Checksum::default());
    let (mut wire, address) = (Wire::default(), IpAddress::v4(10, 0, 0, 1));
    let config = Config::new(EthernetAddress([2, 0, 0, 0, 0, 1]).into());
    let mut interface = Interface::new(config, &mut wire, Instant::ZERO);
    interface.update_ip_addrs(|addresses| addresses.push(IpCidr::new(address, 24)).unwrap());

    let (mut buffers, mut storage) = ([[[0; 2048]; 2]; 2], [SocketStorage::EMPTY; 2]);
    let mut sockets = SocketSet::new(&mut storage[..]);
    let [server, client] = buffers.each_mut().map(|buffers| sockets.add(socket(buffers)));
    sockets.get_mut::<Socket>(server).listen(80).unwrap();
    sockets.get_mut::<Socket>(client).connect(interface.context(), (address, 80), 5000).unwrap();

    let (mut milliseconds, mut received) = (0, 0);
    while received < STREAM_BYTES {
        milliseconds += 1;
        interface.poll(Instant::from_millis(milliseconds), &mut wire, &mut sockets);
        let client = sockets.get_mut::<Socket>(client);
        if client.can_send() {
            client.send_slice(&noise.bytes::<64>()).unwrap();
        }
        let server = sockets.get_mut::<Socket>(server);
        if server.can_recv() {
            let take = |bytes: &mut [u8]| {
                checksum.add(bytes);
                (bytes.len(), bytes.len())
            };
            received += server.recv(take).unwrap();
        }
    }
    checksum.print_and_exit()
}
