"""The words of the rejection page. They speak to the sender, who knows nothing of feed files."""

# By key or by a finding's code: English, then Turkish.
_WORDS = {
    "language": ("en", "tr"),
    "title": ("{file} could not be loaded", "{file} yüklenemedi"),
    "lead": (
        "Nothing from this file was loaded. Please correct what follows, and send the whole file "
        "again.",
        "Bu dosyadan hiçbir kayıt yüklenmedi. Lütfen aşağıdakileri düzeltip dosyanın tamamını "
        "yeniden gönderin.",
    ),
    "counts": (
        "Rows read: {rows_read}. Rows with a fault: {rows_rejected}.",
        "Okunan satır: {rows_read}. Hatalı satır: {rows_rejected}.",
    ),
    "line": ("Line", "Satır"),
    "column": ("Column", "Sütun"),
    "value": ("Value", "Değer"),
    "detail": ("Technical detail", "Teknik ayrıntı"),
    "empty": ("empty", "boş"),
    "masked": ("hidden: personal data", "gizlendi: kişisel veri"),
    "more": ("Not shown: {count} more.", "Gösterilmeyen: {count} adet daha."),
    "unreadable": ("The file cannot be read", "Dosya okunamıyor"),
    "bad_row": ("The row cannot be read", "Satır okunamıyor"),
    # The file as a whole.
    "missing_column": ("A column is missing", "Bir sütun eksik"),
    "duplicate_column": ("A column appears twice", "Bir sütun iki kez geçiyor"),
    "no_header": ("The header row is missing", "Başlık satırı eksik"),
    "encoding": (
        "The character encoding is not the agreed one",
        "Karakter kodlaması beklenenden farklı",
    ),
    "wrong_format": ("The file is not in the agreed format", "Dosya beklenen biçimde değil"),
    "incomplete": ("The file is cut short", "Dosya yarıda kesilmiş"),
    "checksum": ("The checksum does not match", "Sağlama değeri tutmuyor"),
    "bad_archive": ("The archive is damaged", "Arşiv bozuk"),
    "missing_member": ("A file is missing from the archive", "Arşivde bir dosya eksik"),
    "missing_sheet": ("A sheet is missing", "Bir sayfa eksik"),
    "password": ("The file is protected by a password", "Dosya parola ile korunuyor"),
    "macros": ("The workbook holds macros", "Çalışma kitabı makro içeriyor"),
    "bad_workbook": ("The workbook is damaged", "Çalışma kitabı bozuk"),
    "bad_pgp": ("The file cannot be decrypted", "Dosyanın şifresi çözülemiyor"),
    "bad_signature": ("The signature is missing or wrong", "İmza eksik ya da geçersiz"),
    "bad_quote": ("A quotation mark is not closed", "Bir tırnak işareti kapatılmamış"),
    "limit": ("The file is too large", "Dosya çok büyük"),
    "second_file": ("This day already has a file", "Bu gün için zaten bir dosya var"),
    "pattern_changed": ("This day already has a file", "Bu gün için zaten bir dosya var"),
    "maybe_older": ("This day already has a file", "Bu gün için zaten bir dosya var"),
    "stray_date": (
        "A date is far from those of the other rows",
        "Bir tarih, diğer satırların tarihlerinden çok uzak",
    ),
    "schema": ("The file's layout is not the agreed one", "Dosya düzeni beklenenden farklı"),
    "rows": ("The number of rows is unexpected", "Satır sayısı beklenen aralıkta değil"),
    "shrink": (
        "The correction has far fewer rows than the file it replaces",
        "Düzeltme, yerine geçeceği dosyadan çok daha az satır içeriyor",
    ),
    "change": (
        "A total differs greatly from the day before",
        "Bir toplam önceki günden çok farklı",
    ),
    "day": ("Some rows belong to another day", "Bazı satırlar başka bir güne ait"),
    "totals": ("The totals do not add up", "Toplamlar tutmuyor"),
    # Rows and cells.
    "required": ("A required value is missing", "Zorunlu bir değer eksik"),
    "not_a_number": ("Not a number", "Sayı değil"),
    "not_whole": ("Not a whole number", "Tam sayı değil"),
    "too_many_decimals": ("Too many decimals", "Ondalık basamak sayısı fazla"),
    "out_of_range": ("The number is too large", "Sayı çok büyük"),
    "digits_cut": ("A spreadsheet has cut the number's digits", "Sayının basamakları kesilmiş"),
    "unknown_unit": (
        "Text or a unit stands beside the number",
        "Sayının yanında metin ya da birim var",
    ),
    "wrong_mark": ("The decimal or thousands mark is wrong", "Ondalık ya da binlik ayırıcı yanlış"),
    "ambiguous_number": (
        "The number can be read in two ways",
        "Sayı iki farklı biçimde okunabiliyor",
    ),
    "not_a_boolean": ("Neither yes nor no", "Evet ya da hayır değeri değil"),
    "not_a_date": ("Not a date in the agreed form", "Beklenen biçimde bir tarih değil"),
    "not_a_time": ("Not a time in the agreed form", "Beklenen biçimde bir saat değil"),
    "no_such_date": ("There is no such date or time", "Böyle bir tarih ya da saat yok"),
    "short_year": ("The year has only two digits", "Yıl yalnızca iki basamaklı"),
    "ambiguous_date": ("Day and month cannot be told apart", "Gün ile ay ayırt edilemiyor"),
    "has_time": ("A date has a time of day", "Tarihte saat bilgisi var"),
    "too_precise": ("The time has too many decimals", "Saatin ondalık basamak sayısı fazla"),
    "skipped_time": ("The clocks skipped this time", "Bu saat, saat değişiminde atlandı"),
    "repeated_time": (
        "The clocks showed this time twice",
        "Bu saat, saat değişiminde iki kez yaşandı",
    ),
    "below_min": ("Below the lowest value allowed", "İzin verilen en küçük değerin altında"),
    "above_max": ("Above the highest value allowed", "İzin verilen en büyük değerin üstünde"),
    "not_allowed": ("Not one of the values allowed", "İzin verilen değerlerden biri değil"),
    "pattern_mismatch": ("Not in the agreed form", "Beklenen biçimde değil"),
    "duplicate_key": (
        "The same key appears in an earlier row",
        "Aynı anahtar önceki bir satırda var",
    ),
    "ragged_row": ("Too few or too many cells", "Hücre sayısı eksik ya da fazla"),
    "short_line": ("The line is too short", "Satır çok kısa"),
    "date_serial": ("A number stands in place of a date", "Tarih yerine bir sayı var"),
    "cell_error": ("The cell shows an error", "Hücrede hata değeri var"),
    "formula_no_value": ("A formula has no stored value", "Formülün kayıtlı bir değeri yok"),
    "digits_lost": ("The number has lost digits", "Sayı basamak kaybetmiş"),
    "footer": ("A totals row or a footer", "Toplam satırı ya da dipnot"),
    "above_header": ("A row above the header", "Başlığın üstünde bir satır"),
    "before_start": ("The date is too early", "Tarih çok eski"),
    "future": ("The date is in the future", "Tarih ileri bir güne ait"),
}


def words_for(locale: str | None) -> dict[str, str]:
    turkish = (locale or "").lower().partition("_")[0] == "tr"
    return {key: both[turkish] for key, both in _WORDS.items()}
