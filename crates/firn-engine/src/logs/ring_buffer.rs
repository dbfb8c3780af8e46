//! A bounded log of numbered entries. The oldest are dropped first, but ordinary ones before problems.

use std::collections::BTreeMap;

const MOST_RECORDS: usize = 1000;
const MOST_BYTES: usize = 4 << 20;

pub trait Record {
    fn bytes(&self) -> usize;
    fn is_problem(&self) -> bool;
}

pub struct RingBuffer<T> {
    records: BTreeMap<u64, T>,
    bytes: usize,
    /// How many entries there have been, which is also the last one's number.
    pub total: u64,
}

impl<T> Default for RingBuffer<T> {
    fn default() -> Self {
        Self { records: BTreeMap::new(), bytes: 0, total: 0 }
    }
}

impl<T: Record> RingBuffer<T> {
    /// Gives `make` the record's number.
    pub(crate) fn push(&mut self, make: impl FnOnce(u64) -> T) -> u64 {
        self.total += 1;
        let record = make(self.total);
        self.bytes += record.bytes();
        self.records.insert(self.total, record);
        self.trim();
        self.total
    }

    pub(crate) fn change(&mut self, number: u64, change: impl FnOnce(&mut T)) {
        if let Some(record) = self.records.get_mut(&number) {
            self.bytes -= record.bytes();
            change(record);
            self.bytes += record.bytes();
            self.trim();
        }
    }

    fn trim(&mut self) {
        while self.records.len() > MOST_RECORDS || self.bytes > MOST_BYTES {
            let mut older_half = self.records.iter().take(self.records.len() / 2);
            let ordinary = older_half.find(|(_, record)| !record.is_problem());
            let Some((&number, _)) = ordinary.or(self.records.first_key_value()) else { return };
            self.bytes -= self.records.remove(&number).map_or(0, |record| record.bytes());
        }
    }

    pub fn get(&self, number: u64) -> Option<&T> {
        self.records.get(&number)
    }

    /// The oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.records.values()
    }

    pub fn dropped(&self) -> u64 {
        self.total - self.records.len() as u64
    }
}
