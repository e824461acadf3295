//! Gets text to the writer in order, while only a few pieces of it are in memory.

use std::io;
use std::ops::RangeInclusive;

use tenure_core::parallel;

use super::printer::Printer;

/// The lines, roughly, that one thread prints at once. Few take less memory, and many less waiting.
const PIECE_LINES: RangeInclusive<usize> = 512..=4096;
const PIECES: usize = 256;
const PIECES_PER_THREAD: usize = 4;
const FLUSH_BYTES: usize = 128 << 10;

/// Called between the parts of a long item, to pass on what is printed of it so far.
pub(super) type Drain<'d> = &'d mut dyn FnMut(&mut Vec<u8>);

impl Printer<'_> {
    #[inline]
    pub(super) fn drain_if_full(&mut self, drain: Drain) {
        if self.out.len() >= FLUSH_BYTES && self.defect.is_none() {
            drain(&mut self.out);
        }
    }
}

pub(super) struct Stream<'a, 'w> {
    printer: Printer<'a>,
    writer: &'w mut dyn io::Write,
    has_text: bool,
}

fn flush(printer: &mut Printer, writer: &mut dyn io::Write) -> io::Result<()> {
    if let Some(defect) = printer.defect.take() {
        return Err(io::Error::new(io::ErrorKind::InvalidData, defect));
    }
    writer.write_all(&printer.out)?;
    printer.out.clear();
    Ok(())
}

fn split_into_pieces<T>(items: &[T], lines: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let share = items.iter().map(&lines).sum::<usize>() / PIECES;
    let (most, mut total) = (share.clamp(*PIECE_LINES.start(), *PIECE_LINES.end()), 0);
    let ends_piece = |item: &T| {
        total = if total >= most { 0 } else { total } + lines(item);
        total >= most
    };
    items.split_inclusive(ends_piece).collect()
}

impl<'a, 'w> Stream<'a, 'w> {
    pub(super) fn new(printer: Printer<'a>, writer: &'w mut dyn io::Write) -> Self {
        Self {
            printer,
            writer,
            has_text: false,
        }
    }

    /// Lines that a blank one parts from those before, if there are any.
    pub(super) fn section(&mut self, print: impl FnOnce(&mut Printer<'a>)) -> io::Result<()> {
        let before = self.printer.out.len();
        self.part_from_earlier_text();
        let start = self.printer.out.len();
        print(&mut self.printer);
        match self.printer.out.len() == start {
            true => self.printer.out.truncate(before),
            false => self.has_text = true,
        }
        self.flush_if_full()
    }

    fn part_from_earlier_text(&mut self) {
        if self.has_text {
            self.printer.text("\n");
        }
    }

    fn flush_if_full(&mut self) -> io::Result<()> {
        match self.printer.out.len() >= FLUSH_BYTES {
            true => flush(&mut self.printer, self.writer),
            false => Ok(()),
        }
    }

    /// A section that can be long. An item that `is_huge` is never in memory whole, and has no other
    /// printed beside it.
    pub(super) fn items<T: Sync>(
        &mut self,
        items: &[T],
        is_huge: impl Fn(&T) -> bool,
        lines: impl Fn(&T) -> usize,
        print: impl Fn(&mut Printer<'a>, &T, Drain) + Sync,
    ) -> io::Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        self.part_from_earlier_text();
        self.has_text = true;
        let mut runs = items.chunk_by(|one, next| !is_huge(one) && !is_huge(next));
        runs.try_for_each(|run| self.run(run, &lines, &print))
    }

    fn run<T: Sync>(
        &mut self,
        items: &[T],
        lines: impl Fn(&T) -> usize,
        print: impl Fn(&mut Printer<'a>, &T, Drain) + Sync,
    ) -> io::Result<()> {
        let pieces = split_into_pieces(items, lines);
        if pieces.len() > 1 && parallel::threads() > 1 {
            return self.in_parallel(&pieces, &print);
        }
        items.iter().try_for_each(|item| {
            let mut written = Ok(());
            print(&mut self.printer, item, &mut |text| {
                if written.is_ok() {
                    written = self.writer.write_all(text);
                }
                text.clear();
            });
            written?;
            self.flush_if_full()
        })
    }

    /// The pool prints one round of pieces while this thread writes the round before.
    fn in_parallel<T: Sync>(
        &mut self,
        pieces: &[&[T]],
        print: &(impl Fn(&mut Printer<'a>, &T, Drain) + Sync),
    ) -> io::Result<()> {
        flush(&mut self.printer, self.writer)?;
        let round_len = PIECES_PER_THREAD * parallel::threads();
        let new_printer = |_| Printer::new(self.printer.context, self.printer.survey);
        let new_round = || (0..round_len).map(new_printer).collect::<Vec<_>>();
        let (mut printing, mut printed) = (new_round(), new_round());
        for round in pieces.chunks(round_len).chain([&[][..]]) {
            rayon::in_place_scope(|scope| {
                for (printer, &piece) in printing.iter_mut().zip(round) {
                    scope.spawn(move |_| {
                        for item in piece {
                            print(printer, item, &mut |_| ());
                        }
                    });
                }
                printed
                    .iter_mut()
                    .try_for_each(|printer| flush(printer, self.writer))
            })?;
            std::mem::swap(&mut printing, &mut printed);
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        flush(&mut self.printer, self.writer)
    }
}
